"""Telling the grower that something is wrong, once, and that it is over."""
