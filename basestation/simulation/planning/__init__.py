"""Choosing a byte budget before going to the field."""
