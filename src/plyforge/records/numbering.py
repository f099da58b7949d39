"""Move numbers. Go and shogi number every move, and the other games every pair of turns."""

import itertools
import re

from plyforge.core.game import Side, State
from plyforge.errors import OptionError
from plyforge.records.errors import RecordError, excerpt
from plyforge.records.model import GameRecord


def first_number(start: State) -> int:
    """FEN and SFEN end with the number of the next move."""
    has_number = start.game.origin.source in ("chess", "shogi")
    return int(re.findall(r" ([0-9]+)\b", start.position)[-1]) if has_number else 1


def opener_of(start: State) -> Side:
    """The side whose move begins each pair. In PDN it is whichever moves first."""
    return start.to_move if start.game.origin.source == "checkers" else "first"


def next_number(number: int, after: State, opener: Side) -> int:
    """The number of the move to be played in `after`, given that of the one before."""
    return number + (_numbers_all(after) or after.to_move == opener)


def _numbers_all(state: State) -> bool:
    return state.game.origin.source in ("go", "shogi")


def move_numbers(record: GameRecord) -> list[str]:
    """The number of each move of the main line, as `12.`, or as `12...` for a reply."""
    states, opener = record.states(), opener_of(record.start)
    number, numbers = first_number(record.start), []
    for state, after in itertools.pairwise(states):
        is_reply = state.to_move != opener and not _numbers_all(state)
        numbers.append(f"{number}..." if is_reply else f"{number}.")
        number = next_number(number, after, opener)
    return numbers


def ply_of(record: GameRecord, move: str) -> int:
    """How many plies are played with the move `12`, or the reply to it, `12...`. `0` is none."""
    wanted = re.fullmatch(r"([0-9]{1,9})(?:(\.\.\.|…)|\.)?", move.strip())
    if wanted is None:
        raise OptionError(f"a move number is written like 12 or 12..., not {excerpt(move)}")
    if int(wanted[1]) == 0:
        return 0
    states = record.states()
    opener = opener_of(record.start)
    first = last = number = first_number(record.start)
    for ply in range(1, len(states)):
        last = number
        if number == int(wanted[1]) and (not wanted[2] or states[ply - 1].to_move != opener):
            return ply
        number = next_number(number, states[ply], opener)
    span = f"its moves are {first} to {last}" if len(states) > 1 else "it has no moves"
    raise RecordError(f"there is no move {move}: {span}", record.place)
