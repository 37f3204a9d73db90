"""Trials of the promise that nothing is lost, with real processes on loopback ports."""
