"""The station: the daemon, the offline commands and the shipped models."""
