"""A trial's result, across cameras: means by label, and each region's turning points."""
