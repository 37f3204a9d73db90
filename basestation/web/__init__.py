"""The HTTP port: the page, the API, health and metrics."""
