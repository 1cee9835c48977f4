"""Trying out hover points on the scenario's own mean model. Nothing here is learned.

Layouts ride on the episode axis: N is a number of layouts times the E episodes.
"""
