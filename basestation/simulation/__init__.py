"""Stations and nodes that are made up: the demo, the soak and the plan."""
