"""The running station and its background jobs."""
