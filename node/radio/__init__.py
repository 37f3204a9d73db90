"""Sending pictures over LoRaWAN. See docs/lorawan.md."""
