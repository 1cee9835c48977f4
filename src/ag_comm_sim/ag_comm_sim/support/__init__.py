"""Errors, files, child processes and interrupts. Nothing here knows the model."""
