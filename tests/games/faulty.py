"""A race along a track, with one fault switched on. The faults are data, so it compiles once."""

from plyforge.rules import (
    DRAW,
    ONGOING,
    PositionError,
    Record,
    below,
    field,
    mix,
    option,
)

FAULTS = range(24)
(
    NONE, BAD_SIDE, BAD_RESULT, TOO_MANY, MISCOUNTED, TWICE, NEGATIVE, OUT_OF_BOUNDS, SAME_TEXT,
    STALE_KEY, BLIND_KEY, MEDDLING, WILD_VALUE, BAD_SLOT, ILLEGAL_NOISE, ENDLESS_NOISE, BIASED,
    IDLE_PASS, FORGETFUL, CARELESS_READER, BAD_FEATURE, BAD_INPUT, FICKLE_INPUT,
    TOO_SURE,
) = FAULTS  # fmt: skip

FAULT = option("fault", NONE)
MAX_MOVES = 3
REPETITIONS = 3
END = 30
PIECE_FEATURES = FEATURE_INPUTS = 40


class Position(Record):
    fault: int
    place: int
    turn: int
    key: int
    turns = field(int, 1)


def start(pos):
    pos.fault = FAULT


def shows(pos, fault):
    """Most faults show on the seventh place only, which takes three moves to reach."""
    return pos.fault == fault and pos.place == 7


def moves(pos, out):
    for step in range(3):
        out[step] = step + 1
    if shows(pos, TOO_MANY):
        out[3] = 4
    if shows(pos, TWICE) or shows(pos, NEGATIVE) or shows(pos, SAME_TEXT):
        out[2] = 1 if pos.fault == TWICE else -3 if pos.fault == NEGATIVE else 11
    return 4 if shows(pos, MISCOUNTED) else 2 if shows(pos, TOO_SURE) else 3


def play(pos, move):
    pos.place += move
    if pos.fault in (ENDLESS_NOISE, FORGETFUL):
        pos.place %= 8
    pos.turns[1 if shows(pos, OUT_OF_BOUNDS) else 0] = 0
    pos.turn = 1 - pos.turn
    if not shows(pos, STALE_KEY):
        pos.key = pos.place


def to_move(pos):
    return 2 if shows(pos, BAD_SIDE) else pos.turn


def outcome(pos):
    return -1 if shows(pos, BAD_RESULT) else DRAW if pos.place >= END else ONGOING


def key(pos):
    return mix(2 * pos.key + (0 if shows(pos, BLIND_KEY) else pos.turn))


def lookback(pos):
    return 2 if pos.fault == FORGETFUL else 100


def evaluate(pos):
    if shows(pos, MEDDLING):
        pos.turns[0] += 1
    return 10**6 if shows(pos, WILD_VALUE) else pos.place


def piece_features(pos, out):
    out[0] = 1 << (40 if shows(pos, BAD_FEATURE) else pos.place)


def feature_input(pos, view, feature):
    return 40 if shows(pos, BAD_INPUT) else feature + shows(pos, FICKLE_INPUT)


def move_slot(pos, move):
    return 5000 if shows(pos, BAD_SLOT) else move


def surely_legal(pos, move):
    return move == 1 or (pos.fault == TOO_SURE and move == 3)


def noisy_moves(pos):
    if shows(pos, ILLEGAL_NOISE):
        yield 9
    if pos.fault == ENDLESS_NOISE:
        yield 1


def random_move(pos, chance, out):
    return out[below(chance, moves(pos, out) - (pos.fault == BIASED))]


def can_pass(pos):
    return True


def pass_turn(pos):
    if not shows(pos, IDLE_PASS):
        pos.turn = 1 - pos.turn


def move_text(move):
    return str(move % 10)


def position_text(pos):
    return f"{pos.place}/{pos.turn}"


def read_position(pos, text):
    if FAULT == CARELESS_READER and not text:
        raise TypeError
    place, turn = map(int, text.split("/"))
    if not (0 <= place < END + 3 and turn in (0, 1)):
        raise PositionError("off the track")
    pos.place, pos.turn, pos.key = place, turn, place
