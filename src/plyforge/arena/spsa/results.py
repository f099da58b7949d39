"""What an SPSA run has found so far."""

from collections.abc import Sequence

from plyforge.arena.entrants import Entrant
from plyforge.arena.spsa.optimiser import SpsaStep, Values
from plyforge.arena.spsa.parameters import TunedOption


class SpsaResults:
    """`steps` has an item for each game pair, in the order in which they ended."""

    def __init__(
        self,
        entrant: Entrant,
        options: Sequence[TunedOption],
        planned: int,
        seed: int,
        steps: list[SpsaStep],
    ) -> None:
        self._entrant = entrant
        self._options = options
        self.planned = planned
        self.seed = seed
        self.steps = steps

    @property
    def games(self) -> int:
        return 2 * len(self.steps)

    @property
    def start(self) -> Values:
        """The values that the player came with."""
        return {o.name: int(o.start) if o.is_whole else o.start for o in self._options}

    @property
    def _exact_values(self) -> Values:
        return self.steps[-1].values if self.steps else self.start

    @property
    def values(self) -> Values:
        """The tuned values, as the player takes them."""
        return {o.name: o.rounded(self._exact_values[o.name]) for o in self._options}

    @property
    def player(self) -> str | None:
        """The spec of the tuned player, or None for one that a spec cannot describe."""
        if self._entrant.code or self._entrant.keywords:
            return None
        return str(self._entrant.with_options(self.values).spec)

    @property
    def time_losses(self) -> int:
        return sum(step.time_losses for step in self.steps)

    def to_json(self) -> dict[str, object]:
        names = ("player", "values", "start", "games", "time_losses", "seed")
        return {name: getattr(self, name) for name in names}
