"""Capacitance readings: from lines of text to batches on the wire."""
