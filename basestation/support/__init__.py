"""Child processes, ONNX Runtime, Numba and the station's own health."""
