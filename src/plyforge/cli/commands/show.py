from __future__ import annotations

import dataclasses
import textwrap

import plyforge as pf
from plyforge.cli.analysis import opening_of, opening_rows
from plyforge.cli.arguments import Batch, Eco, GameSpec, Json
from plyforge.cli.output import emit
from plyforge.cli.positions import PositionOptions


def command(
    game: GameSpec,
    setup: PositionOptions,
    eco: Eco = None,
    batch: Batch = None,
    as_json: Json = False,
) -> None:
    """Draw a position, with its legal moves and outcome."""

    def respond(state: pf.State) -> None:
        opening = opening_of(state, eco)
        data = {
            "position": state.position,
            "to_move": state.to_move,
            "legal_moves": state.legal_moves(),
            "outcome": state.outcome and dataclasses.asdict(state.outcome),
        }
        emit(as_json, data | opening, "" if as_json else _described(state, opening))

    setup.for_each_state(pf.game(game), batch, as_json, respond)


def _described(state: pf.State, opening: dict[str, str]) -> str:
    lines = [str(state), *opening_rows(opening), f"Position: {state.position or '(the start)'}"]
    if labels := [state.label(move) for move in state.legal_moves()]:
        listing = f"Legal moves ({len(labels)}): {' '.join(labels)}"
        lines.append(textwrap.fill(listing, 100, break_on_hyphens=False))
    return "\n".join(lines)
