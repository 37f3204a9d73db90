"""The way back to a camera: what it is asked for, and what it answers. It knows no link."""
