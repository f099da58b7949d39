"""MCTS guided by a network, as in AlphaZero: it gives each leaf a value and each move a prior.

    simulation   selecting a leaf, and then expanding it and backing up the network's value
    puct         Q values, score utility, and the PUCT formula that selects a child
    gumbel       sequential halving with Gumbel noise, which can replace PUCT at the root
    root         noise before a search, and the policy target after it
    batch        encoding leaves for the network and decoding its output
    structs      the settings, nodes, cache entries and thread records that all of these share
    context      the memory of a playing search, and gathering a batch under virtual loss
    search       one request: batch sizes, the choice of a move by LCB, and the analysis
    pool         many searches at once, whose leaves go to the network in one batch

Start with `simulation`. A value runs from -1 to 1. Values and leads are the first side's, unless
they are called the mover's.
"""
