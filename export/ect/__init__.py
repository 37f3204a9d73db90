"""Training of the networks that `auto` uses for capacitance tomography."""
