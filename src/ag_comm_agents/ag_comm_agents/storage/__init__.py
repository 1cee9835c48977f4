"""Policies and checkpoints on disk."""
