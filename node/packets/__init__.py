"""The packet format: a common header, then a dense or a shaped body."""
