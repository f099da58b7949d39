"""Alpha-beta's learned evaluations: tuned weights, and an efficiently updatable network (NNUE).

`evaluation` loads and saves them. `evaluator` has the accumulators and the forward pass.
"""
