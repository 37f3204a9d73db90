"""Φ, its adjoint and the quantiser, as docs/protocol.md defines them."""
