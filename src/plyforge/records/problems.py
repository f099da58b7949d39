"""The problems of a test suite, from EPD or from game records that hold their solutions."""

import itertools
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from plyforge.core.game import Game, State
from plyforge.core.text import printable
from plyforge.errors import InputError, MoveError, RulesError
from plyforge.records import formats
from plyforge.records.archives import InputFile, OnError, input_files
from plyforge.records.epd import parse_epd
from plyforge.records.errors import Place, RecordError, excerpt
from plyforge.records.model import GameRecord, Node
from plyforge.records.reading import games_in_text, on_own_board, suffix_of, text_of
from plyforge.records.solutions import problems_in, solution_in
from plyforge.records.text import TextStream

_MAX_MATE_MOVES = 9999
_LINES_SNIFFED = 20
_POINTS = r"\d{1,9}"
_MOVE_AND_POINTS = re.compile(rf"\s*(\S+?)\s*=\s*({_POINTS})\s*", re.ASCII)

_log = logging.getLogger("plyforge")


@dataclass(frozen=True)
class SuiteProblem:
    """A position, and what counts as solving it. Moves are in their standard spelling.

    A move solves it if it is not one to `avoid`, and either is one of the `best`, or forces a win
    within `win_plies` plies. If there are neither of those, any move that is not avoided does.
    """

    name: str
    state: State
    best: list[str]
    avoid: list[str]
    win_plies: int | None = None
    points: dict[str, int] = field(default_factory=dict)
    """What moves are worth, as in the Strategic Test Suite (STS). Other moves are worth nothing."""
    area: list[str] | None = None
    """The moves to choose from, if the problem is about only a part of the board."""
    target: str | None = None
    """The cell of a piece whose life or death is the question."""


def read_problems(path: Path, game: Game, on_error: OnError) -> Iterator[SuiteProblem]:
    """The problems in a file, folder or archive. What cannot be used goes to `on_error`.

    RecordError is raised if `path` itself cannot be read.
    """
    for file in input_files(path, on_error):
        try:
            yield from _problems_in(file, game, on_error)
        except RecordError as error:
            if not file.is_member:
                raise
            on_error(error)


def _problems_in(file: InputFile, game: Game, on_error: OnError) -> Iterator[SuiteProblem]:
    text, suffix = text_of(file), suffix_of(file.name)
    if suffix == "epd" or (suffix not in formats.READABLE and _seems_epd(text.head)):
        for place, line in _lines(text, file.name):
            with _skipping_if_bad(place, on_error):
                yield _from_epd(line, _short(place), game)
        return
    is_expected = not file.is_member or suffix in formats.READABLE
    for number, resolve in enumerate(games_in_text(text, file.name, game, is_expected), 1):
        place, parts = Place(file.name, number), []
        with _skipping_if_bad(place, on_error):
            record = on_own_board(resolve())
            for warning in record.warnings:
                _log.warning("%s", warning)
            parts = problems_in(record)
        for branch, part in enumerate(parts, 1):
            which = f"branch {branch}" if len(parts) > 1 else ""
            with _skipping_if_bad(place, on_error, which):
                yield _from_record(part, ", ".join(filter(None, [_short(place), which])))


@contextmanager
def _skipping_if_bad(place: Place, on_error: OnError, part: str = "") -> Iterator[None]:
    try:
        yield
    except RulesError:
        raise
    except RecordError as error:
        on_error(error)
    except InputError as error:
        on_error(RecordError(f"{part}: {error}" if part else str(error), place))


# EPD


def _seems_epd(head: str) -> bool:
    """A record's comments may hold such words too, but a record has a signature before them."""
    for line in filter(None, head.split("\n", _LINES_SNIFFED)[:_LINES_SNIFFED]):
        if parse_epd(line).operations.keys() & {"am", "bm", "dm", "id", "c0"}:
            return True
        if not line.startswith("#") and formats.parser_for(line):
            break
    return False


def _lines(text: TextStream, name: str) -> Iterator[tuple[Place, str]]:
    for number, line in text.lines():
        text.next_game()
        if line.strip() and not line.lstrip().startswith(("#", ";", "//")):
            yield Place(name, line=number), line


def _from_epd(line: str, name: str, game: Game) -> SuiteProblem:
    epd = parse_epd(line)
    state, operations = _on_own_board(epd.state(game)), epd.operations
    state.require_choice()
    best, avoid = (_moves(state, operations.get(opcode, [])) for opcode in ("bm", "am"))
    points = _points(state, operations)
    win_plies = _mate_plies(operations["dm"], game) if "dm" in operations else None
    if points and not best:
        most = max(points.values())
        best = [move for move in reversed(points) if points[move] == most]
    if not (best or avoid or win_plies):
        raise InputError("it has no bm, am, dm or points to score a move by")
    name = " ".join(operations.get("id", [])).strip() or name
    return SuiteProblem(printable(name), state, best, avoid, win_plies, points)


def _moves(state: State, operands: list[str]) -> list[str]:
    """Some files put commas between the moves, but a user's game may have commas within one."""
    moves = []
    for word in operands:
        try:
            moves.append(state.read_move(word))
        except MoveError:
            moves += map(state.read_move, word.replace(",", " ").split())
    return moves


def _mate_plies(operands: list[str], game: Game) -> int:
    game.require_no_chance("a direct mate (dm)")
    text = " ".join(operands)
    with suppress(ValueError):
        if 1 <= int(text) <= _MAX_MATE_MOVES:
            return 2 * int(text) - 1
    raise InputError(f"dm is a number of moves from 1 to {_MAX_MATE_MOVES}, not {excerpt(text)}")


def _points(state: State, operations: dict[str, list[str]]) -> dict[str, int]:
    """STS lists moves in `c9` and their points in `c8`, or both in a comment: "f5=10, Bg4=2".

    Any other comment is only a comment, even one such as "depth=20". STS lists a few moves twice,
    and the first listing counts.
    """
    moves, numbers = (" ".join(operations.get(opcode, [])).split() for opcode in ("c9", "c8"))
    tables = []
    if len(moves) == len(numbers) and all(re.fullmatch(_POINTS, number) for number in numbers):
        tables.append(list(zip(moves, numbers, strict=True)))
    for opcode in "c0", "c1":
        items = filter(str.strip, " ".join(operations.get(opcode, [])).split(","))
        found = list(map(_MOVE_AND_POINTS.fullmatch, items))
        if all(found):
            tables.append([(item[1], item[2]) for item in filter(None, found)])
    for table in tables:
        if any(_is_legal(state, move) for move, _ in table):
            return {state.read_move(move): int(number) for move, number in reversed(table)}
    return {}


def _is_legal(state: State, move: str) -> bool:
    try:
        state.read_move(move)
    except MoveError:
        return False
    return True


# Records


def _from_record(record: GameRecord, name: str) -> SuiteProblem:
    solution = solution_in(record)
    solution.state.require_choice()
    answers = solution.answers
    # Other formats have one main line. SGF's branches are equals, and each may be a solution.
    if not solution.is_marked and record.game.description.record_format != "sgf":
        answers = answers[:1]
    best = [str(node.move) for node in answers]
    avoid = [str(node.move) for node in solution.refuted if node.move not in best]
    win_plies = _plies_to_win(record, solution.setting, answers[0]) if answers else None
    problem = SuiteProblem(printable(name), solution.state, best, avoid, win_plies)
    extras = {key: value for node in solution.setting for key, value in (node.extras or {}).items()}
    moves = {node.move for first in solution.tries for node in first.walk() if node.move}
    if local := solution.state.local_problem(extras, moves):
        return replace(problem, state=local.state, area=local.moves, target=local.target)
    return problem


def _plies_to_win(record: GameRecord, setting: list[Node], answer: Node) -> int | None:
    """The length of a solution that ends in a win, or else 1: a win at once is always right."""
    if record.game.has_chance:
        return None
    start, *later = record.states(itertools.chain(setting[1:], [answer], answer.main_line()))
    outcome = later[-1].outcome
    is_won = outcome and outcome.winner == start.to_move and outcome.margin is None
    return len(later) if is_won else 1


def _on_own_board(state: State) -> State:
    return on_own_board(GameRecord(state)).start


def _short(place: Place) -> str:
    return str(place._replace(file=Path(place.file).name))
