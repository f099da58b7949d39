"""The network files of chess programs, converted to ONNX: those of Leela Chess Zero."""
