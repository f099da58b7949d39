from __future__ import annotations

import dataclasses
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import plyforge as pf
from plyforge.cli.analysis import opening_of, opening_rows
from plyforge.cli.arguments import Batch, Eco, Force, GameSpec, Json
from plyforge.cli.output import emit
from plyforge.cli.positions import PositionOptions
from plyforge.outputs import check_output, write_report

if TYPE_CHECKING:
    from plyforge.records.model import Markup


@dataclasses.dataclass(frozen=True)
class DiagramOptions:
    svg: Annotated[Path | None, Option(metavar="FILE", help="Also save a diagram as SVG.")] = None
    numbered_from: Annotated[
        int | None, Option(metavar="N", help="Number the stones played from move N on.")
    ] = None
    renumber: Annotated[bool, Option("--renumber", help="Start those numbers at 1.")] = False
    crop: Annotated[
        str | None,
        Option(metavar="PART", help="auto, a corner such as top-left, or two points: A1:G6."),
    ] = None
    bottom: Annotated[
        str | None, Option(metavar="SIDE", help="The side at the bottom of the diagram.")
    ] = None
    latin: Annotated[bool, Option("--latin", help="Draw shogi's pieces with letters.")] = False
    marks: Annotated[bool, Option(help="Draw the record's arrows, marks and labels.")] = True
    caption: Annotated[str, Option(metavar="TEXT", help="Write this below the diagram.")] = ""
    force: Force = False

    def check(self, batch: Path | None) -> None:
        if self.svg is None:
            if self != DiagramOptions():
                raise pf.InputError("the options of a diagram need --svg FILE")
        elif batch is not None:
            raise pf.InputError("--svg draws one position, so it cannot go with --batch")
        else:
            check_output(self.svg, [".svg"], force=self.force)

    def draw(self, state: pf.State, markup: list[Markup]) -> str:
        from plyforge import diagrams

        return diagrams.svg(
            state,
            bottom=None if self.bottom is None else state.game.side_named(self.bottom),
            latin=self.latin,
            marks=markup if self.marks else (),
            numbered_from=self.numbered_from,
            renumber=self.renumber,
            crop=self.crop,
            caption=self.caption,
        )


def command(
    game: GameSpec,
    setup: PositionOptions,
    diagram: DiagramOptions,
    eco: Eco = None,
    batch: Batch = None,
    as_json: Json = False,
) -> None:
    """Draw a position, with its legal moves and outcome."""
    diagram.check(batch)

    def respond(state: pf.State) -> None:
        opening = opening_of(state, eco)
        data = {
            "position": state.position,
            "to_move": "chance" if state.is_chance else state.to_move,
            "legal_moves": state.legal_moves(),
            "outcome": state.outcome and dataclasses.asdict(state.outcome),
        }
        data |= {"probabilities": state.probabilities()} if state.is_chance else {}
        emit(as_json, data | opening, "" if as_json else _described(state, opening))

    if diagram.svg is None:
        setup.for_each_state(pf.game(game), batch, as_json, respond)
        return
    state, markup = setup.marked_state(pf.game(game))
    write_report(diagram.svg, diagram.draw(state, markup).encode())
    respond(state)


def _described(state: pf.State, opening: dict[str, str]) -> str:
    from plyforge.core.dice import throw_text

    lines = [*filter(None, [throw_text(state)]), str(state), *opening_rows(opening)]
    lines.append(f"Position: {state.position or '(the start)'}")
    if state.outcome is None:
        lines.append(textwrap.fill(_listing(state), 100, break_on_hyphens=False))
    return "\n".join(lines)


def _listing(state: pf.State) -> str:
    if odds := state.probabilities():
        outcomes = [f"{state.label(move)} ({share:.1%})" for move, share in odds.items()]
        return f"Outcomes ({len(outcomes)}): {', '.join(outcomes)}"
    labels = [state.label(move) for move in state.legal_moves()]
    return f"Legal moves ({len(labels)}): {' '.join(labels)}"
