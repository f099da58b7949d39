"""The log of self-play games, `games.jsonl`, and its export as game records."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from plyforge.core.compiled import WINNERS
from plyforge.core.game import SIDES, Game, Outcome, State
from plyforge.errors import InputError, OptionError
from plyforge.files import user_path
from plyforge.games import catalog
from plyforge.learn.runs import GAME_LOG, Run, RunError, read_lines, read_run
from plyforge.learn.volunteers.roll import Roll
from plyforge.outputs import check_output
from plyforge.records import GameRecord, write_records
from plyforge.records.writing import SUFFIXES

if TYPE_CHECKING:
    from plyforge.search.mcts.selfplay import Episode

_REASONS = {"resignation": "resignation", "length": "adjudication"}


def line_of(state: State) -> dict[str, Any]:
    """The moves that led to a state, and the position before them if it is not the usual start."""
    root = state.history()[0]
    position = {} if root == state.game.start() else {"position": root.position}
    return position | {"moves": " ".join(state.moves)}


def state_of(line: dict[str, Any], game: Game) -> State:
    start = game.position(line["position"]) if "position" in line else game.start()
    return start.play_all(line["moves"])


def log_entry(episode: "Episode") -> dict[str, Any]:
    """In a game that was played out, `would_resign` is the side that would have resigned."""
    entry = {"winner": WINNERS.get(episode.result), "ending": episode.ending}
    if episode.would_resign >= 0:
        entry["would_resign"] = SIDES[episode.would_resign]
    return entry | line_of(episode.final())


def export_games(
    run: str | os.PathLike[str],
    path: str | os.PathLike[str],
    last: int | None = None,
    *,
    force: bool = False,
) -> int:
    """Write a run's self-play games, or the `last` of them, as records. Returns their number.

    A file that exists is replaced only with `force`.
    """
    if last is not None and last < 1:
        raise OptionError(f"last must be at least 1, not {last}")
    found = read_run(run)
    check_output(path := user_path(path), SUFFIXES, force=force)
    withdrawn = [each.name for each in Roll(found.folder).withdrawn()]
    logged = read_lines(found.folder / GAME_LOG)
    entries = (entry for entry in logged if entry.get("volunteer") not in withdrawn)
    if next(read_lines(found.folder / GAME_LOG), None) is None:
        raise RunError(f"{found.folder} has no self-play games")
    return write_records(path, _records(found, entries if last is None else deque(entries, last)))


def _records(run: Run, entries: Iterable[dict[str, Any]]) -> Iterator[GameRecord]:
    game = catalog.game(run.game)
    for entry in entries:
        try:
            record = _record(run, game, entry)
        except (InputError, KeyError, TypeError) as error:
            raise RunError(f"{run.folder / GAME_LOG} has a game that is damaged: {error}") from None
        yield record


def _record(run: Run, game: Game, entry: dict[str, Any]) -> GameRecord:
    if entry["winner"] not in (*SIDES, None):
        raise InputError(f"its winner is {entry['winner']!r}")
    final = state_of(entry, game)
    outcome = final.outcome or Outcome(entry["winner"], _REASONS[entry["ending"]])
    tags = {"Event": f"Self-play of {run.name}", "Round": entry["iteration"]}
    return GameRecord.of(final, players=(run.name, run.name), outcome=outcome, tags=tags)
