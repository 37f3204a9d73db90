"""Training the picture model."""
