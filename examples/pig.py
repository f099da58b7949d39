"""Pig: roll a die as often as you dare and then hold, but a 1 loses the points of that turn.

Try `plyforge solve examples/pig.py`, which gives the first player's exact chance of winning.
"""

from plyforge.rules import CHANCE, ONGOING, GameDescription, Record, field, option, win_for

GOAL = option("goal", 100, "the points that win", low=1, high=1000)
DESCRIPTION = GameDescription(numbering="plies")
MAX_MOVES = 6
EVALUATION_SCALE = GOAL

# The outcomes of the die are the moves 1 to 6.
ROLL, HOLD = 7, 8


class Position(Record):
    scores = field(int, 2)
    pot: int  # the points of this turn
    turn: int
    is_rolling: bool


def start(pos):
    pass


def to_move(pos):
    return CHANCE if pos.is_rolling else pos.turn


def moves(pos):
    if pos.is_rolling:
        return [1, 2, 3, 4, 5, 6]
    return [ROLL, HOLD] if pos.pot > 0 else [ROLL]


def play(pos, move):
    pos.is_rolling = move == ROLL
    if move == HOLD:
        pos.scores[pos.turn] += pos.pot
    if move in (1, HOLD):
        pos.pot = 0
        pos.turn = 1 - pos.turn
    elif move != ROLL:
        pos.pot += move


def outcome(pos):
    return win_for(pos.turn) if pos.scores[pos.turn] + pos.pot >= GOAL else ONGOING


def evaluate(pos):
    """The lead if the mover holds now. It is never called while the die is rolling."""
    return pos.scores[pos.turn] + pos.pot - pos.scores[1 - pos.turn]


def move_text(move):
    return {ROLL: "roll", HOLD: "hold"}.get(move, str(move))


def draw(pos):
    lines = [f"First  {pos.scores[0]:3}", f"Second {pos.scores[1]:3}"]
    lines[pos.turn] += f" + {pos.pot} this turn"
    return "\n".join(lines)
