"""The pictures and packets that a node keeps on its card. See docs/cameras.md."""
