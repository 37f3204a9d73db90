"""A station and simulated nodes, as real processes."""
