"""The settings of a network-guided search."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PuctConfig:
    """How the tree grows, for values from -1 to 1. The formulas are in `puct` and `gumbel`."""

    exploration: float = 1.25
    """The weight of a move's prior against its value."""
    exploration_growth: float = 0.0
    """What that weight gains each time a much visited node's visits grow e-fold."""
    volatility: float = 0.0
    """From 0 to 1, how far that weight follows the scatter of a node's values."""
    first_play: float = 0.2
    """How much worse than its parent an untried move is taken to be, once the rest were tried."""
    root_first_play: float = 0.0

    noise: float = 0.0
    """The share of the root's priors that is Dirichlet noise."""
    concentration: float = 10.83
    """The sum of the noise's alphas. The smaller it is, the fewer moves get all the noise."""
    root_softness: float = 1.0
    """A temperature for the root's priors."""
    forced_playouts: float = 0.0
    """k: a move tried at the root gets sqrt(k * prior * visits) visits, which its target loses."""

    gumbel: int = 0
    """How many moves sequential halving starts with at the root. Zero is PUCT there too."""
    gumbel_sharpness: float = 0.15
    """The weight of values against the logarithms of priors, for each of 50 + the most visits."""

    score_weight: float = 0.0
    """What an endless lead adds to a value."""
    score_swing: float = 0.0
    """The same for a lead beyond the one expected at the root."""

    symmetries: bool = False
    """Whether the network sees each leaf under a random symmetry."""
    mix: float = 0.0
    """The share of a leaf's value and lead that comes from a rollout."""
