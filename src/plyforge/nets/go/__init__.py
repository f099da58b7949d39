"""The network files of Go programs, converted to ONNX: those of KataGo and of Leela Zero."""
