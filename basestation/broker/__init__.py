"""The embedded broker, and the configuration of mosquitto."""
