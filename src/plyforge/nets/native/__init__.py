"""Running a graph with our own kernels, which beat ONNX Runtime on all but narrow networks.

Nearly all of a ResNet's time goes on 3x3 convolutions, and `winograd` does them with a quarter
of the multiplications. A transformer's goes on its `blocks`. Both come down to the matrix
`products`. `layers` has the other heavy work, `operators` leaves the light work to NumPy, and
`session` turns a graph into a list of such steps.
"""
