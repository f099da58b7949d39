"""A proof that one side can force a win, and its JSON file."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from plyforge.core.game import SIDES, Game, Side, State
from plyforge.errors import InputError
from plyforge.files import os_errors_as, replacing, user_path

FORMAT, VERSION = "plyforge-proof", 1

_FIELDS = {
    "game": str,
    "position": str,
    "moves": list,
    "plays_on": bool,
    "attacker": str,
    "uses_tables": bool,
    "nodes": list,
}


class ProofError(InputError):
    """A proof that cannot be read, or that does not hold."""


@dataclass(frozen=True)
class Proof:
    """The attacker's strategy from `state`, as a graph without cycles.

    A node maps moves to the numbers of later nodes, and node 0 stands for `state`. It has one move
    where the attacker is to play, every legal move where the defender is, and none where the game
    is won. If `uses_tables`, lines may also end where endgame tables say that it will be.
    """

    state: State
    attacker: Side
    nodes: Sequence[Mapping[str, int]] = field(repr=False)
    uses_tables: bool = False

    @property
    def size(self) -> int:
        return len(self.nodes)

    @property
    def plies(self) -> int:
        """The length of the longest line."""
        return self._heights[0]

    @property
    def line(self) -> list[str]:
        """The main line: the one in which the defender holds out longest."""
        line, node = [], self.nodes[0]
        while node:
            move, number = max(node.items(), key=lambda branch: self._heights[branch[1]])
            line.append(move)
            node = self.nodes[number]
        return line

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it for `Solver.verify`, with the moves before it, as repetitions depend on them."""
        content = {
            "format": FORMAT,
            "version": VERSION,
            "game": self.state.game.spec,
            "position": self.state.history()[0].position,
            "moves": self.state.moves,
            "plays_on": getattr(self.state, "plays_on", False),
            "attacker": self.attacker,
            "uses_tables": self.uses_tables,
            "nodes": self.nodes,
        }
        with os_errors_as(f"cannot write {path}"), replacing(user_path(path)) as stream:
            stream.write(json.dumps(content, separators=(",", ":")).encode() + b"\n")

    @cached_property
    def _heights(self) -> list[int]:
        heights = [0] * self.size
        for number in reversed(range(self.size)):
            below = (heights[later] for later in self.nodes[number].values())
            heights[number] = 1 + max(below, default=-1)
        return heights


def read_proof(path: str | os.PathLike[str], game: Game) -> Proof:
    """Load a proof about `game`. Only `checker` says whether it holds.

    The file names its game too, but opening a game can run code, so that is left to the caller.
    """
    try:
        return _proof_of(json.loads(user_path(path).read_bytes()), game)
    except OSError as error:
        raise ProofError(f"cannot read {path}: {error.strerror}") from None
    except InputError as error:
        raise ProofError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise ProofError(f"{path} is not JSON: {error}") from None


def _proof_of(content: Any, game: Game) -> Proof:
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ProofError("this is not a plyforge proof")
    if content.get("version") != VERSION:
        raise ProofError(
            f"it has version {content.get('version')!r}, and this plyforge reads version {VERSION}"
        )
    for name, kind in _FIELDS.items():
        if not isinstance(content.get(name), kind):
            raise ProofError(f"{name!r} is missing or has the wrong type")
    if content["game"] != game.spec:
        raise ProofError(f"it is about {content['game']}, not {game.spec}")
    if content["attacker"] not in SIDES:
        raise ProofError(f"the attacker is first or second, not {content['attacker']!r}")
    _check_graph(content["nodes"])
    start = game.position(content["position"])
    state = (start.play_on() if content["plays_on"] else start).play_all(content["moves"])
    return Proof(state, content["attacker"], content["nodes"], content["uses_tables"])


def _check_graph(nodes: list[Any]) -> None:
    if not nodes:
        raise ProofError("it has no nodes")
    for number, node in enumerate(nodes):
        if not isinstance(node, dict) or not all(
            type(later) is int and number < later < len(nodes) for later in node.values()
        ):
            raise ProofError(f"node {number} does not map moves to the numbers of later nodes")
