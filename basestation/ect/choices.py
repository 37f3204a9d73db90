"""Names that commands and settings offer. Listing them loads no numerical library."""

from typing import Literal

STATES = ("empty", "full")
"""In which a sensor is calibrated."""

Normalisation = Literal["parallel", "series", "maxwell"]
