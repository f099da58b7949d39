"""A person at the terminal, as an entrant."""

import sys

from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.player import Player, SearchRequest
from plyforge.errors import MoveError, PlyforgeError


class HumanPlayer(Player):
    """Talks on standard error, since standard output is for the results."""

    def search(self, request: SearchRequest) -> Analysis:
        state, clock = request.state, request.limits.clock
        if state.previous is not None and state.last_move is not None:
            _print(f"\nLast move: {state.previous.label(state.last_move)}")
        _print(str(state))
        left = f", {clock.remaining:.0f} s left" if clock else ""
        while True:
            text = _ask(f"{self.name} ({self.game.side_name(state.to_move)}{left})> ")
            if text.lower() == "resign":
                return Analysis([Line(request.moves[:1], Score(-1.0))], resign=True)
            try:
                return Analysis.of_move(state.read_move(text))
            except MoveError as error:
                moves = " ".join(map(state.label, request.moves))
                _print(f"{error}\nType resign, quit, or one of: {moves}")


def _print(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)


def _ask(prompt: str) -> str:
    _print(prompt, end="")
    line = sys.stdin.readline()
    if not line or line.strip().lower() == "quit":
        _print("")
        raise PlyforgeError("the human player left, so the event stops before this game")
    return line.strip()
