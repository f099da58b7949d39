"""Making the opening book: `python -m plyforge.solve.connect4.bookmaker FILE`.

From the start it follows the first player's quickest win and every reply to it. A position goes
into the book if a solver with an empty table cannot find a win there within so many nodes; if it
can, the line ends. Each result is added to FILE.progress, from which a stopped run goes on.
"""

import argparse
import logging
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from plyforge.core.game import Game
from plyforge.errors import InputError
from plyforge.files import replacing
from plyforge.games import catalog
from plyforge.solve.connect4 import book
from plyforge.solve.connect4.solver import Connect4Solver, score_of
from plyforge.solve.solution import Budget

EASY_NODES = 100_000
_NEEDS_NO_BOOK = "0"  # in place of a column

_log = logging.getLogger("plyforge")


def make_book(game: Game, path: Path, easy_nodes: int = EASY_NODES, megabytes: int = 256) -> int:
    """Write the book, and return the number of its positions."""
    heading = (
        f"{book.FORMAT}\n# Made by plyforge.solve.connect4.bookmaker "
        f"for {game.spec} with --easy-nodes {easy_nodes}\n"
    )
    progress = path.with_name(f"{path.name}.progress")
    entries = list(_SolverBookBuilder(game, easy_nodes, megabytes).walk(progress, heading))
    with replacing(path) as stream:
        stream.write((heading + "".join(f"{entry}\n" for entry in entries)).encode())
    progress.unlink()
    return len(entries)


class _SolverBookBuilder:
    def __init__(self, game: Game, easy_nodes: int, megabytes: int) -> None:
        self.game, self.easy_nodes = game, easy_nodes
        self.quick_solver = Connect4Solver(game, megabytes=8, book=False)
        self.full_solver = Connect4Solver(game, megabytes=megabytes, book=False)

    def walk(self, progress: Path, heading: str) -> Iterator[book.SolverBookEntry]:
        decided = _resume(progress, heading)
        waiting, seen = deque([""]), set()
        with progress.open("a", encoding="utf-8", buffering=1) as record:
            while waiting:
                moves = waiting.popleft()
                state = self.game.position(moves)
                if state.outcome is not None or state.key in seen:
                    continue
                mirror = self.game.position(book.mirrored(moves, self.full_solver.width))
                seen |= {state.key, mirror.key}
                if moves not in decided:
                    decided[moves] = self._solve_entry(moves)
                    print(decided[moves], file=record)
                entry = decided[moves]
                if entry.column != _NEEDS_NO_BOOK:
                    replies = state.play(entry.column).legal_moves()
                    waiting += [moves + entry.column + reply for reply in replies]
                    _log.info("%s (%d waiting)", entry, len(waiting))
                    yield entry

    def _solve_entry(self, moves: str) -> book.SolverBookEntry:
        state = self.game.position(moves)
        self.quick_solver.engine.clear()
        quick = self.quick_solver.solve(state, Budget(nodes=self.easy_nodes), distance=False)
        if quick.score.proven:
            return book.SolverBookEntry(moves, _NEEDS_NO_BOOK, 0)
        # The choice among equal moves depends on the table, and must not on where a run resumed.
        self.full_solver.engine.clear()
        best = self.full_solver.solve(state, Budget())
        score = score_of(best.score, self.full_solver.board(state).empty)
        return book.SolverBookEntry(moves, best.pv[0], score)


def _resume(progress: Path, heading: str) -> dict[str, book.SolverBookEntry]:
    """The results so far. A last line that an interruption cut short is dropped."""
    text = progress.read_text("utf-8") if progress.exists() else heading
    if not text.startswith(heading):
        raise InputError(f"{progress} was made with other settings; use those, or remove it")
    text = text[: text.rindex("\n") + 1]
    with replacing(progress) as stream:
        stream.write(text.encode())
    return {entry.moves: entry for entry in book.read(text)}


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the Connect Four opening book.")
    parser.add_argument("file", type=Path)
    parser.add_argument("--easy-nodes", type=int, default=EASY_NODES)
    given = parser.parse_args()
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    try:
        print(f"{make_book(catalog.game('connect4'), given.file, given.easy_nodes)} positions")
    except (InputError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
