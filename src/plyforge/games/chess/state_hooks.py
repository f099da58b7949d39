"""Chess's subclass of `CompiledState`: null moves in records, and lines in other languages."""

from collections.abc import Iterable
from typing import Self

from plyforge.core.compiled import CompiledState
from plyforge.core.game import as_words
from plyforge.errors import IllegalMoveError, brief
from plyforge.games.chess.board import play_null_move
from plyforge.games.chess.languages import read_line
from plyforge.games.chess.san import NULL_MOVES


class ChessState(CompiledState):
    __slots__ = ()

    def is_variant(self) -> bool:
        """Whether it castles as in Chess960."""
        return bool(self.record.chess960)

    def play_all(self, moves: str | Iterable[str]) -> Self:
        """Only a whole line shows which language its piece letters are in."""
        typed = list(as_words(moves))
        are_texts = all(isinstance(move, str) for move in typed)  # if not, `play` says which
        return super().play_all(read_line(self, typed) if are_texts else typed)

    def _parse_move(self, text: str) -> int:
        if text in NULL_MOVES:
            raise IllegalMoveError("a player may not pass")
        return super()._parse_move(text)

    def label(self, move: str) -> str:
        if move not in NULL_MOVES:
            return super().label(move)
        self._require_null_move(move)
        return NULL_MOVES[1]

    def play(self, move: str) -> Self:
        if move not in NULL_MOVES:
            return self.play_code(self.code_of(move))
        self._require_null_move(move)
        play_null_move(pos := self.record)
        # It has no `past`: a return by way of a move that nobody can play is no repetition.
        memory = bytearray(pos._memory)
        return type(self)(self.game, memory, self, NULL_MOVES[0], plays_on=self.plays_on)

    def _require_null_move(self, move: str) -> None:
        self._require_turn(move)
        if self.threatened:
            cause = "a side that is in check may not pass"
            raise IllegalMoveError(f"cannot play {brief(move)} in {brief(self.position)}: {cause}")
