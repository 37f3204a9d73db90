"""Solving stored frames in worker processes."""
