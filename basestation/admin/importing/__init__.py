"""Importing the originals that a node kept on its card. See docs/cameras.md."""
