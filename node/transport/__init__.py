"""Getting frames to a station over MQTT, and keeping them until it has them."""
