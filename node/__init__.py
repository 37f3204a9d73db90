"""What runs on the sensor: sources, Φ, packets, spool and uplink."""
