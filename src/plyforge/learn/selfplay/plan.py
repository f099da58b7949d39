"""What a run is to do: the caller's wishes, checked against what its folder already holds."""

import os
import secrets
from dataclasses import dataclass, replace
from typing import Any, cast

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.errors import OptionError
from plyforge.learn.runs import Run, RunError
from plyforge.learn.selfplay.recipes import (
    NETWORK_SETTINGS,
    Changes,
    Recipe,
    read_changes,
    recipe_for,
)
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import Model
from plyforge.players.zero import model_path

KIND = "self-play"
CHECKPOINT = "checkpoint.safetensors"

Place = str | os.PathLike[str]


@dataclass(frozen=True)
class SelfPlayPlan:
    """`origin` names the model that the run began from. `parent` is that model, in a new run."""

    game: CompiledGame
    recipe_name: str
    recipe: Recipe
    seed: int
    origin: str | None = None
    parent: Model | None = None
    is_resumed: bool = False

    def settings(self) -> dict[str, Any]:
        named = {"recipe": self.recipe_name, "seed": self.seed, "from": self.origin}
        return named | self.recipe.to_json()


@dataclass(frozen=True)
class SelfPlayOptions:
    """None leaves a choice to the folder's run, or else to the defaults."""

    game: Game
    recipe: str | None
    config: Place | Changes | None
    start_from: Place | None
    seed: int | None

    def plan(self, existing: Run | None) -> SelfPlayPlan:
        changes, source = read_changes(self.config)
        if existing is not None and _has_begun(existing):
            plan = self._resumed(existing)
        else:
            plan = self._new()
        recipe = plan.recipe.changed(changes, source)
        if plan.parent is not None:
            _keep(plan.recipe, recipe, ("encoding", "blocks", "channels", "pooling"), plan.origin)
        elif plan.is_resumed:
            _keep(plan.recipe, recipe, (*NETWORK_SETTINGS, "optimiser"), "this run")
        recipe.check(self.game)
        return replace(plan, recipe=recipe)

    def _new(self) -> SelfPlayPlan:
        name = self.recipe or "default"
        seed = secrets.randbits(32) if self.seed is None else self.seed
        plan = SelfPlayPlan(
            cast("CompiledGame", self.game), name, recipe_for(self.game, name), seed
        )
        if self.start_from is None:
            return plan
        from plyforge.learn.network.export import from_model

        parent = read_model(model_path(os.fspath(self.start_from), self.game))
        encoding, shape = parent.encoding_for(self.game), from_model(parent).shape
        size = {name: getattr(shape, name) for name in ("blocks", "channels", "pooling")}
        recipe = replace(plan.recipe, encoding=encoding.name, **size)
        return replace(plan, recipe=recipe, origin=str(self.start_from), parent=parent)

    def _resumed(self, run: Run) -> SelfPlayPlan:
        stored = dict(run.settings)
        name, seed, origin = (stored.pop(key, None) for key in ("recipe", "seed", "from"))
        wanted = {
            "kind": (run.kind, KIND),
            "game": (run.game, self.game.spec),
            "recipe": (name, self.recipe),
            "seed": (seed, self.seed),
            "start": (origin, self.start_from and str(self.start_from)),
        }
        for what, (before, now) in wanted.items():
            if now is not None and before != now:
                raise RunError(
                    f"{run.folder} holds another run: its {what} is {before or 'new weights'}, not "
                    f"{now}. Choose another folder; --from {run.folder} starts from its model."
                )
        if not isinstance(seed, int):
            raise RunError(f"{run.folder / 'run.json'} is damaged: it has no seed")
        recipe = Recipe().changed(stored, str(run.folder / "run.json"))
        return SelfPlayPlan(
            cast("CompiledGame", self.game), name, recipe, seed, origin, is_resumed=True
        )


def _has_begun(run: Run) -> bool:
    """A run that was stopped before its first checkpoint has nothing to keep."""
    is_saved = (run.folder / CHECKPOINT).exists()
    return is_saved or run.kind != KIND or any(line.get("iteration") for line in run.metrics)


def _keep(old: Recipe, new: Recipe, names: tuple[str, ...], owner: str | None) -> None:
    for name in names:
        before, now = getattr(old, name), getattr(new, name)
        if before != now:
            raise OptionError(f"{owner} has {name} = {before}, which cannot be changed to {now}")
