"""What the station keeps so that change frames can be decoded, now and in any later rebuild."""
