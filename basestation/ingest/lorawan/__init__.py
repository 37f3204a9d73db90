"""Uplinks from a LoRaWAN network server. See docs/lorawan.md."""
