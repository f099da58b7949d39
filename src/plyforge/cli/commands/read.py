from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import plyforge as pf
from plyforge.cli.arguments import Encoding, Force, Json, OnlyGame
from plyforge.cli.output import emit, print_status
from plyforge.core.text import ProgressLog, counted, printable
from plyforge.outputs import check_output


def command(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...",
            help="Records, folders or archives; - for standard input.",
            readable=False,
        ),
    ],
    to: Annotated[
        str | None,
        Option(metavar="FORMAT", help="Convert to pgn, pdn, sgf, kif, kifu, ki2, ki2u or csa."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the games here, in the format it ends in.")
    ] = None,
    game: OnlyGame = None,
    encoding: Encoding = None,
    check: Annotated[
        bool, Option("--check", help="List only the faults, and exit with 2 if there are any.")
    ] = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """List, check or convert game records: PGN, PDN, SGF, GIB, NGF, KIF, KI2, CSA and JKF."""
    from plyforge.records.writing import SUFFIXES, format_of

    if to is not None and out is None and as_json:
        raise pf.InputError("--to and --json would both print; add --out FILE for the games")
    if out is not None:
        to = format_of(out, to)
        check_output(out, SUFFIXES, force=force)
        if out.is_file() and any(path.is_dir() and _holds(path, out) for path in files):
            raise pf.InputError(
                f"{out} is in a folder that is being read, so its games might be written twice; "
                "delete it first, or write outside the folder"
            )
    reader = _RecordReader(as_json, to is not None or out is not None, check)
    records = reader.records(files, None if game is None else pf.game(game), encoding)
    if out is not None:
        count = pf.write_records(out, reader.guarded(records, out, to, files), to)
        print_status(f"Wrote {counted(count, 'game')} to {out}.")
    elif to is not None:
        _print_converted(records, to)
    else:
        for _ in records:
            pass
    if reader.games > 1 and not as_json:
        print_status(reader.summary())
    if reader.failed_files or (check and (reader.with_warnings or reader.refused)):
        raise Exit(2)


def _holds(given: Path, file: Path) -> bool:
    """Whether an input is this file, has it inside, or is standard input that comes from it."""
    if str(given) == "-":
        return os.path.samestat(file.stat(), os.fstat(0))
    return file.resolve().is_relative_to(given.resolve())


def _print_converted(records: Iterator[pf.GameRecord], format: str) -> None:
    from plyforge.records.formats import format_named
    from plyforge.records.writing import encoded

    format = format_named(format)
    if sys.stdout.isatty() and format in ("kif", "ki2"):
        format += "u"  # a terminal does not show Shift-JIS
    sys.stdout.buffer.writelines(encoded(records, format))
    sys.stdout.buffer.flush()


class _RecordReader:
    """Reads the files, reporting each game and each fault as it passes."""

    def __init__(self, as_json: bool, is_converting: bool, only_faults: bool) -> None:
        self._as_json, self._is_converting, self._only_faults = as_json, is_converting, only_faults
        self._progress = ProgressLog()
        self.games = self.with_warnings = self.refused = self.failed_files = 0

    def records(
        self, paths: list[Path], game: pf.Game | None, encoding: str | None
    ) -> Iterator[pf.GameRecord]:
        for path in paths:
            before = self.games
            try:
                for record in pf.read_records(path, game, encoding=encoding, on_error=self._refuse):
                    self._report(record)
                    yield record
                self.failed_files += self.games == before
            except pf.RecordError as error:
                self.failed_files += 1
                print_status(f"plyforge: {error}")

    def guarded(
        self, records: Iterator[pf.GameRecord], out: Path, to: str | None, paths: list[Path]
    ) -> Iterator[pf.GameRecord]:
        """The same records, then an error if replacing `out` with them would lose something."""
        from plyforge.records.writing import loses_variations

        is_input = out.is_file() and any(_holds(path, out) for path in paths)
        for record in records:
            if is_input and loses_variations(record, to):
                raise pf.InputError(f"CSA cannot hold the variations, so {out} is not replaced")
            if is_input and record.passed_over:
                raise pf.InputError(f"remarks would be lost, so {out} is not replaced")
            yield record
        if self.failed_files:
            print_status(f"{out} was not written.")
            raise Exit(2)
        if is_input and (self.with_warnings or self.refused):
            raise pf.InputError(f"{out} was not read cleanly, so it is not replaced")

    def _report(self, record: pf.GameRecord) -> None:
        self.games += 1
        self.with_warnings += bool(record.warnings)
        is_listing = self._as_json or not self._is_converting
        if is_listing and (record.warnings or not self._only_faults):
            emit(self._as_json, _as_data(record) if self._as_json else {}, _described(record))
        else:
            self._progress.update("Reading game %d, in %s", self.games, record.place.file)
        if self._is_converting:
            for remark in record.passed_over:
                print_status(f"left out: {remark}")
        if not self._as_json:
            for warning in record.warnings:
                print_status(f"warning: {warning}")

    def _refuse(self, error: pf.RecordError) -> None:
        self.refused += 1
        if self._as_json and error.place.game:
            nothing: dict[str, object] = {"game": None, "tags": {}, "position": None, "moves": []}
            where = {"file": error.place.file, "number": error.place.game}
            emit(True, {**nothing, "warnings": [str(error)], **where, "error": error.cause}, "")
        print_status(f"plyforge: {error}")

    def summary(self) -> str:
        refused = f"; {self.refused:,} could not be read" if self.refused else ""
        return f"{counted(self.games, 'game')}, {self.with_warnings:,} with warnings{refused}."


def _as_data(record: pf.GameRecord) -> dict[str, object]:
    return {
        "game": record.game.spec,
        "tags": record.tags,
        "position": record.start.position,
        "moves": record.moves,
        "warnings": record.warnings,
        "file": record.place.file,
        "number": record.place.game,
    }


def _described(record: pf.GameRecord) -> str:
    from plyforge.records.tags import identifying_tags

    players = " - ".join(record.players)
    parts = [players, *identifying_tags(record.tags), f"{len(record.moves)} plies"]
    return printable(f"{record.place.file} #{record.place.game}: {', '.join(parts)}")
