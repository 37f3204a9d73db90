"""From a message on a link to a frame on disk."""
