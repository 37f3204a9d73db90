"""Crop curves: readings through the season, their daily summaries, and tables of both."""
