"""Chess960: its starting positions, and states that castle by its rules.

Whether a game is Chess960 is kept in its positions, so both games share all compiled code.
"""

from itertools import combinations

from plyforge.core.compiled import CompiledState
from plyforge.core.game import Game, State
from plyforge.errors import PositionError, brief
from plyforge.games.chess import fen

STARTS = 960
_KNIGHT_PLACES = list(combinations(range(5), 2))


def start_fen(number: int) -> str:
    """A starting position by Reinhard Scharnagl's numbering, in which standard chess is 518."""
    number, light_bishop = divmod(number, 4)
    number, dark_bishop = divmod(number, 4)
    knights, queen = divmod(number, 6)
    rank = list("rkr")
    for place in _KNIGHT_PLACES[knights]:
        rank.insert(place, "n")
    rank.insert(queen, "q")
    for file in sorted((2 * light_bishop + 1, 2 * dark_bishop)):
        rank.insert(file, "b")
    black = "".join(rank)
    return f"{black}/pppppppp/8/8/8/8/PPPPPPPP/{black.upper()} w KQkq - 0 1"


def read_fen(game: Game, text: str) -> State:
    """Like `game.position`, but as Chess960 whatever the options of this game of chess."""
    start = game.start()
    assert isinstance(start, CompiledState)
    pos = start.record
    try:
        fen.read_position(pos, text.strip(), chess960=True)
    except PositionError as error:
        raise PositionError(f"bad chess position {brief(text)}: {error}") from None
    return start.game.state_at(pos)
