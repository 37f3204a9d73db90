"""Fitting the tables of change frames. They are part of the format: new ones need a new format."""
