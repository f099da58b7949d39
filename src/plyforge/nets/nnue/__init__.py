"""Alpha-beta's learned evaluations: tuned weights, and an efficiently updatable network (NNUE).

`evaluation` loads and saves them, and `layers` has a network's weights. `evaluator` has the forward
pass, and `accumulators` the incremental updates.
"""
