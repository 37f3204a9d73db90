"""Keras models, their training, and export to ONNX."""
