"""The options that choose a position, and running a command on one position or on a batch."""

from __future__ import annotations

import codecs
import io
import itertools
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import plyforge as pf
from plyforge.cli.arguments import Encoding
from plyforge.cli.output import emit, print_status
from plyforge.errors import InputError
from plyforge.files import os_errors_as

if TYPE_CHECKING:
    from plyforge.records.model import Markup


@dataclass(frozen=True)
class PositionOptions:
    """As the type of a command's parameter, this gives the command all these options."""

    position: Annotated[
        str | None, Option(metavar="TEXT", help="Start here: FEN, SFEN, SGF, column digits...")
    ] = None
    record: Annotated[
        Path | None, Option(metavar="FILE", help="Or start from a game in this record.")
    ] = None
    number: Annotated[
        int | None, Option(metavar="N", help="Which game of the record. Default: 1.")
    ] = None
    record_move: Annotated[
        str | None,
        Option(
            "--move",
            metavar="N",
            help="Stop after this move, as the record numbers it; in PGN and PDN, 12... is the "
            "reply to move 12. Default: the end.",
        ),
    ] = None
    record_ply: Annotated[
        int | None, Option("--ply", metavar="N", help="Or stop after this many single moves.")
    ] = None
    encoding: Encoding = None
    moves: Annotated[str, Option(metavar='"A B C"', help="Then play these moves.")] = ""

    def state(self, game: pf.Game) -> pf.State:
        return self.marked_state(game)[0]

    def marked_state(self, game: pf.Game) -> tuple[pf.State, list[Markup]]:
        """The state, and what a record draws on it."""
        markup: list[Markup] = []
        if self.record is not None:
            start, markup = self._state_in_record(game, self.record)
        elif self != PositionOptions(self.position, moves=self.moves):
            raise InputError(
                "--number, --move, --ply and --encoding are for a record, so add --record FILE"
            )
        else:
            start = game.start() if self.position is None else game.position(self.position)
        return start.play_all(self.moves), [] if self.moves.strip() else markup

    def _state_in_record(self, game: pf.Game, path: Path) -> tuple[pf.State, list[Markup]]:
        from plyforge.records.markup import markup_of
        from plyforge.records.numbering import ply_of

        if self.position is not None:
            raise InputError("give --position or --record, not both")
        if self.record_move is not None and self.record_ply is not None:
            raise InputError("give --move or --ply, not both")
        number = 1 if self.number is None else self.number
        record = pf.read_record(path, game, number=number, encoding=self.encoding)
        for warning in record.warnings:
            print_status(f"warning: {warning}")
        move = self.record_move
        ply = self.record_ply if move is None else ply_of(record, move)
        state, nodes = record.state_at(ply), [record.root, *record.root.main_line()]
        plies = itertools.accumulate(int(node.move is not None) for node in nodes)
        wanted = len(record.moves) if ply is None else ply
        node = [node for node, count in zip(nodes, plies, strict=True) if count == wanted][-1]
        return state, markup_of(node, record.start)

    def for_each_state(
        self, game: pf.Game, batch: Path | None, as_json: bool, respond: Callable[[pf.State], None]
    ) -> None:
        """Respond to the chosen position, or to each of a batch, where a bad line is skipped."""
        if batch is None:
            respond(self.state(game))
            return
        if self != PositionOptions(moves=self.moves):
            raise InputError("--batch gives the positions, so it cannot go with another position")
        bad = 0
        for number, line in _lines(batch):
            try:
                respond(game.position(line).play_all(self.moves))
            except (pf.PositionError, pf.MoveError) as error:
                bad += 1
                emit(as_json, {"error": str(error), "line": number}, f"line {number}: {error}")
        if bad:
            source = "standard input" if str(batch) == "-" else batch
            print_status(f"{bad} of the lines of {source} could not be answered.")


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines of a file, less blank ones and `#` comments."""
    with os_errors_as(f"cannot read {path}"):
        raw = io.BufferedReader(io.FileIO(sys.stdin.fileno() if str(path) == "-" else path))
    is_wide = raw.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    with io.TextIOWrapper(raw, "utf-16" if is_wide else "utf-8-sig", "replace") as lines:
        for number, line in enumerate(lines, 1):
            if line.strip() and not line.lstrip().startswith("#"):
                yield number, line.strip()
