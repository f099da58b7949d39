"""Converting the kernels' positions and moves to and from SFEN, USI and diagrams."""

from collections import Counter
from collections.abc import Sequence

from plyforge.games.grid import draw_grid
from plyforge.games.shogi import pieces
from plyforge.games.shogi.bitboards import NO_SQUARE
from plyforge.games.shogi.board import Position, finish_setup
from plyforge.games.shogi.pieces import DECLARE, KING, LETTERS, PROMOTION, WHITE_PIECE
from plyforge.games.shogi.sfen import FILES, HAND_ORDER, RANKS, START, ShogiMove, ShogiSetup
from plyforge.jit import announcing
from plyforge.rules import PositionError

SIDES = ("Black", "White")
SQUARE_NAMES = [file + rank for file in FILES for rank in RANKS]
_PIECES_IN_A_SET = {"P": 18, "L": 4, "N": 4, "S": 4, "G": 4, "B": 2, "R": 2}


def name_of(piece: str) -> str:
    """Such as "promoted pawn" for "+p"."""
    return "promoted " * piece.startswith("+") + pieces.NAMES[LETTERS.index(piece[-1].upper())]


def move_text(move: int) -> str:
    if move == DECLARE:
        return "win"
    origin, target = divmod(move % PROMOTION, 128)
    if origin > NO_SQUARE:
        return ShogiMove(None, SQUARE_NAMES[target], drop=LETTERS[origin - NO_SQUARE]).usi
    return ShogiMove(SQUARE_NAMES[origin], SQUARE_NAMES[target], move >= PROMOTION).usi


def setup_of(pos: Position) -> ShogiSetup:
    """The board and hands of a position. For a state, pass `state.record`."""
    board = {
        square: LETTERS[piece]
        for square, piece in zip(SQUARE_NAMES, map(int, pos.board), strict=True)
        if piece
    }
    hands = {
        LETTERS[kind + WHITE_PIECE * side]: int(count)
        for side, hand in enumerate(pos.hands)
        for kind, count in enumerate(hand)
        if count
    }
    return ShogiSetup(board, hands, "w" if pos.turn else "b", pos.number)


def position_text(pos: Position) -> str:
    setup = setup_of(pos)
    if not pos.declared:
        return setup.sfen
    # An SFEN cannot say that the game is over, so give the position before and the move.
    setup.turn, setup.number = "b" if pos.turn else "w", pos.number - 1
    return f"{setup.sfen} moves win"


def read_position(pos: Position, text: str) -> list[str]:
    """Read an SFEN, or what follows `position` in USI: `startpos` or `sfen ...`, then `moves`."""
    words = text.split()
    end = words.index("moves") if "moves" in words else len(words)
    sfen = " ".join(words[:end]).removeprefix("position ").removeprefix("sfen ")
    setup = ShogiSetup.from_sfen(START if sfen == "startpos" else sfen)
    _check_numbers(setup)
    _check_squares(setup)
    pos._memory[:] = _position_of(setup)._memory
    return words[end + 1 :]


def _check_numbers(setup: ShogiSetup) -> None:
    kings = [list(setup.board.values()).count(king) for king in "Kk"]
    if max(kings) > 1:
        raise PositionError(f"{SIDES[kings.index(max(kings))]} has {max(kings)} kings")
    if max(kings) == 0:
        raise PositionError("there is no king")
    letters = [*setup.board.values(), *Counter(setup.hands).elements()]
    counts = Counter(piece[-1].upper() for piece in letters)
    for letter, most in _PIECES_IN_A_SET.items():
        if counts[letter] > most:
            raise PositionError(
                f"there are {counts[letter]} {name_of(letter)}s, and a set has {most}"
            )


def _check_squares(setup: ShogiSetup) -> None:
    pawn_files = set()
    for square, piece in setup.board.items():
        owner = SIDES[piece.islower()]
        if not pieces.CAN_STAY_AT[LETTERS.index(piece)][SQUARE_NAMES.index(square)]:
            raise PositionError(f"{owner}'s {name_of(piece)} on {square} could never move")
        if piece in "Pp" and (piece, square[0]) in pawn_files:
            raise PositionError(f"{owner} has two pawns on file {square[0]}")
        pawn_files.add((piece, square[0]))


def _position_of(setup: ShogiSetup) -> Position:
    pos = Position()
    pos.turn, pos.number = "bw".index(setup.turn), setup.number
    board = [LETTERS.index(setup.board.get(square, "")) for square in SQUARE_NAMES]
    pos.board[:] = board
    kings = (KING, KING + WHITE_PIECE)
    pos.kings[:] = [board.index(king) if king in board else NO_SQUARE for king in kings]
    for piece, count in setup.hands.items():
        side, kind = divmod(LETTERS.index(piece), WHITE_PIECE)
        pos.hands[side][kind] = count
    with announcing("the rules of shogi"):
        if finish_setup(pos):
            mover, other = SIDES[pos.turn], SIDES[1 - pos.turn]
            raise PositionError(f"it is {mover}'s turn, but {other} is in check")
    return pos


def draw(pos: Position) -> str:
    setup = setup_of(pos)
    rows = [[f"{setup.board.get(f + rank, '·'):>2}" for f in FILES[::-1]] for rank in RANKS]
    grid = draw_grid(rows, [f"{file:>2}" for file in FILES[::-1]], RANKS)
    return f"{_draw_hand(setup, 1)}\n{grid}\n{_draw_hand(setup, 0)}"


def _draw_hand(setup: ShogiSetup, side: int) -> str:
    held = [(p, setup.hands[p]) for p in HAND_ORDER if p in setup.hands and p.islower() == side]
    hand = " ".join(f"{count if count > 1 else ''}{piece}" for piece, count in held)
    return f"{SIDES[side]}'s hand: {hand or 'empty'}"


def reason(pos: Position, ending: str) -> str:
    if ending == "no-moves" and any(pos.checkers):
        return "checkmate"
    return {"win": "declaration", "illegal-repetition": "perpetual-check"}.get(ending, ending)


def counters(pos: Position) -> Sequence[int]:
    return tuple(map(int, pos.checks))
