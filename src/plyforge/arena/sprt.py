"""The sequential probability ratio test (SPRT), with the pentanomial model of game pairs.

A pair scores 0, ½, 1, 1½ or 2. Under each hypothesis the five probabilities are the maximum
likelihood estimates that have that hypothesis's mean, so nothing is assumed about draws or
openings. The test ends when the log-likelihood ratio (LLR) leaves Wald's bounds. This is the
generalised SPRT (GSPRT) of Li, Liu and Ying, as Michel Van den Bergh applied it to chess.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Self

from plyforge.errors import OptionError

_SCORES = (0.0, 0.25, 0.5, 0.75, 1.0)
# Added to each count, so that a hypothesis can be met when some scores have not been seen.
_PSEUDOCOUNT = 1e-3
_MAX_ELO = 1000


@dataclass
class Sprt:
    """Tests H0, a lead of `elo0`, against H1, a lead of `elo1`, in logistic Elo.

    H1 is wrongly accepted with probability `alpha`, and H0 with probability `beta`. `pairs` holds
    the pentanomial counts, lowest score first.
    """

    elo0: float
    elo1: float
    alpha: float = 0.05
    beta: float = 0.05
    pairs: list[int] = field(default_factory=lambda: [0] * len(_SCORES))
    llr: float = 0.0
    model: ClassVar[str] = "logistic"

    def __post_init__(self) -> None:
        if not -_MAX_ELO <= self.elo0 < self.elo1 <= _MAX_ELO:
            raise OptionError(f"SPRT needs ELO0 below ELO1, both within ±{_MAX_ELO}")
        if not (0 < self.alpha < 0.5 and 0 < self.beta < 0.5):
            raise OptionError("SPRT's error rates must lie between 0 and 0.5")

    @classmethod
    def read(cls, given: str | Sequence[float]) -> Self:
        try:
            parts = given.strip("[] ").split(",") if isinstance(given, str) else given
            numbers = [float(part) for part in parts]
        except (TypeError, ValueError):
            numbers = []
        if len(numbers) not in (2, 4):
            raise OptionError(f"SPRT is written ELO0,ELO1 or ELO0,ELO1,ALPHA,BETA, not {given!r}")
        elo0, elo1, alpha, beta = [*numbers, cls.alpha, cls.beta][:4]
        return cls(elo0, elo1, alpha, beta)

    @property
    def lower(self) -> float:
        """The bound on the LLR at which H0 is accepted."""
        return math.log(self.beta / (1 - self.alpha))

    @property
    def upper(self) -> float:
        """The bound on the LLR at which H1 is accepted."""
        return math.log((1 - self.beta) / self.alpha)

    @property
    def accepted(self) -> Literal["H0", "H1"] | None:
        return "H0" if self.llr <= self.lower else "H1" if self.llr >= self.upper else None

    def add(self, points: float, weight: float = 1.0, is_repeat: bool = False) -> None:
        """Count a pair in which the tested player scored so many points.

        Each pair so far is worth `weight` independent ones. A repeat leaves the LLR as it is.
        """
        self.pairs[round(2 * points)] += 1
        if is_repeat:
            return
        counts = [weight * count + _PSEUDOCOUNT for count in self.pairs]
        self.llr = _log_likelihood(counts, self.elo1) - _log_likelihood(counts, self.elo0)

    def to_json(self) -> dict[str, object]:
        decision = {"lower": self.lower, "upper": self.upper, "accepted": self.accepted}
        return vars(self) | decision | {"model": self.model}

    def __str__(self) -> str:
        decision = f"{self.accepted} accepted" if self.accepted else "undecided"
        return (
            f"SPRT [{self.elo0:g}, {self.elo1:g}] in {self.model} Elo: {decision}, "
            f"LLR {self.llr:.2f} ({self.lower:.2f}, {self.upper:.2f}), pairs {self.pairs}"
        )


def _log_likelihood(counts: Sequence[float], elo: float) -> float:
    """The maximum log-likelihood of a lead of `elo`, less a term that all hypotheses share.

    The best probabilities are the observed frequencies divided by 1 + theta * (score - mean), where
    the Lagrange multiplier theta gives them that mean. Newton's method finds it, falling back on
    bisection.
    """
    mean = 1 / (1 + 10 ** (-elo / 400))
    gaps = [score - mean for score in _SCORES]
    low, theta, high = -1 / (1 - mean), 0.0, 1 / mean
    for _ in range(100):
        terms = [gap / (1 + theta * gap) for gap in gaps]
        slope = sum(count * term for count, term in zip(counts, terms, strict=True))
        step = slope / sum(count * term**2 for count, term in zip(counts, terms, strict=True))
        if step * slope < 1e-12:
            break
        low, high = (theta, high) if slope > 0 else (low, theta)
        theta = theta + step if low < theta + step < high else (low + high) / 2
    return -sum(count * math.log1p(theta * gap) for count, gap in zip(counts, gaps, strict=True))
