"""Neural networks at play. Training is in `learn`.

model_file   our file format: an ONNX graph with a card and a checksum
loading      reading such a file, or one of the formats in `go`
network      running a model, through `runtime` (ONNX Runtime) or `native` (our own kernels)
quantise     int8 quantisation for ONNX Runtime
graph        building an ONNX graph from weights
transformer  the definitions of attention and feed-forward blocks in such a graph
user         a user's own network: a Python function or an ONNX file
nnue         the efficiently updatable networks that alpha-beta uses
"""
