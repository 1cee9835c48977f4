"""Nodes that watch a run: its results, its bag and its markers."""
