"""Electrical capacitance tomography on arrays. `basestation.ect.api` is the short way in."""
