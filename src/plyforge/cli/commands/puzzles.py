from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import plyforge as pf
from plyforge.cli import arguments
from plyforge.cli.interrupts import exiting_on_termination, stopping_on_interrupt
from plyforge.cli.output import emit, print_status
from plyforge.core.limits import Limits
from plyforge.core.text import counted, printable


def command(
    files: arguments.RecordFiles,
    out: Annotated[Path, Option(metavar="FILE", help="Write the puzzles here, as game records.")],
    name: Annotated[
        str | None, Option("--for", metavar="NAME", help="Only positions that this player faced.")
    ] = None,
    game: arguments.OnlyGame = None,
    encoding: arguments.Encoding = None,
    player: arguments.PlayerSpec = "best",
    time: arguments.FirstLookTime = None,
    depth: arguments.Depth = None,
    nodes: arguments.Nodes = None,
    threads: arguments.Threads = None,
    seed: arguments.Seed = None,
    force: arguments.Force = False,
    as_json: arguments.Json = False,
) -> None:
    """Make exercises with one clear answer from the mistakes in games.

    If it is stopped, the finished games are kept, and the same command goes on from there.
    """
    from plyforge.cli import reviews as steps
    from plyforge.review.engine import seeded
    from plyforge.review.puzzles import EFFORT, puzzle_engine, puzzles_in, require_puzzles

    limits = Limits(time, depth, nodes)
    spec, options = seeded(player), {"threads": threads, "seed": seed}
    journal = steps.open_journal(files, spec, options, limits, game, "puzzles")
    own = out if journal.has_written(out) else None
    wanted = None if game is None else pf.game(game)
    records, failures = steps.read_games(files, wanted, None, own, encoding)
    for record in records:
        require_puzzles(record.game)
    if name is not None:
        name, records = steps.games_of(name, records)
    steps.check_exports(records, files, out, None, force=force, own=own)

    specs = steps.judges_for(records, spec, limits, journal, effort=EFFORT)
    found = steps.resumed(journal.load_puzzles, records)
    waiting = {index: record for index, record in enumerate(records) if index not in found}
    players = steps.players_for(list(waiting.values()), specs, options)
    try:
        with exiting_on_termination(), closing(players), stopping_on_interrupt() as stop:
            for (index, record), judge in zip(waiting.items(), players, strict=True):
                with steps.progress_bar(index + 1, len(records)) as on_progress:
                    of_game = puzzles_in(puzzle_engine(judge, limits), record, stop, on_progress)
                if stop.is_set():
                    break
                journal.save_puzzles(record, of_game)
                found[index] = of_game
    finally:
        puzzles = _chosen([puzzle for index in sorted(found) for puzzle in found[index]], name)
        if puzzles:
            pf.write_records(out, puzzles)
            journal.note_written(out)

    if is_complete := len(found) == len(records):
        journal.discard()
    else:
        print_status(
            f"{len(found):,} of {len(records):,} games are done. The same command goes on."
        )
    games = counted(len(found), "game")
    text = f"Wrote {counted(len(puzzles), 'puzzle')} from {games} to {out}."
    if not puzzles:
        text = f"No mistake in {games} has one clear answer, so {out} was not written."
    facts = {"puzzles": len(puzzles), "games": len(found), "complete": is_complete}
    emit(as_json, facts | {"out": str(out) if puzzles else None}, printable(text))
    if failures:
        raise Exit(2)


def _chosen(puzzles: list[pf.GameRecord], name: str | None) -> list[pf.GameRecord]:
    """One for each position. With a `name`, only those in which that player is to move."""
    from plyforge.review.summary import sides_of

    chosen: dict[tuple[pf.Game, int], pf.GameRecord] = {}
    for puzzle in puzzles:
        if name is None or puzzle.start.to_move in sides_of(name, puzzle):
            chosen.setdefault((puzzle.game, puzzle.start.key), puzzle)
    return list(chosen.values())
