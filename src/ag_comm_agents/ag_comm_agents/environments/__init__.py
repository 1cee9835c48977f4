"""Scenarios for standard libraries, and the way back into `eval` for what those have trained."""
