"""Showing each node in Home Assistant, by MQTT discovery."""
