"""A person at the terminal, as an entrant."""

import sys

from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.dice import before_rolls, throw_text
from plyforge.core.game import State
from plyforge.core.player import Player, SearchRequest
from plyforge.errors import MoveError, PlyforgeError


class HumanPlayer(Player):
    """Talks on standard error, since standard output is for the results."""

    def search(self, request: SearchRequest) -> Analysis:
        state, clock = request.state, request.limits.clock
        if self.game.has_chance:
            _print("\n".join(["", *_news(state)]))
        elif state.previous is not None and state.last_move is not None:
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


def _news(state: State) -> list[str]:
    """The rolls, and the opponent's moves, since the side to move last moved."""
    side, lines = state.to_move, list[str]()
    while True:
        moved = before_rolls(state)
        lines += filter(None, [throw_text(state)])
        if (before := moved.previous) is None or before.to_move == side:
            return lines[::-1]
        opponent = state.game.side_name(before.to_move)
        lines.append(f"{opponent} played {before.label(moved.last_move or '')}")
        state = before


def _print(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)


def _ask(prompt: str) -> str:
    _print(prompt, end="")
    line = sys.stdin.readline()
    if not line or line.strip().lower() == "quit":
        _print("")
        raise PlyforgeError("the human player left, so the event stops before this game")
    return line.strip()
