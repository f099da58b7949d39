"""plyforge as a Go engine: the GTP commands that only Go has."""

import json
import math
import threading
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from plyforge.core.game import SIDES, Side
from plyforge.protocols.gtp.board import GtpError, parse_int
from plyforge.protocols.gtp.go.analysis import AnalyzeCommand, reporting
from plyforge.protocols.gtp.server import GtpServer, Handler, StreamedResponse

if TYPE_CHECKING:
    from plyforge.protocols.gtp.go.board import GoBoard


class GoGtpServer(GtpServer):
    _board: "GoBoard"

    def on_loaded(self) -> None:
        from plyforge.protocols.gtp.go.board import GoBoard  # which imports Numba

        self._board = GoBoard(self.session)

    def _game_commands(self) -> dict[str, Handler]:
        return super()._game_commands() | {
            "fixed_handicap": partial(self._choose_handicap, True),
            "place_free_handicap": partial(self._choose_handicap, False),
            "set_free_handicap": lambda *points: self._board.place_handicap(points),
            "set_position": self._set_position,
            "final_status_list": self._final_status_list,
            "loadsgf": self._loadsgf,
            "kgs-rules": lambda rules: self._board.set_rules(rules),
            "kgs-genmove_cleanup": self._genmove_cleanup,
            "lz-analyze": partial(self._analyze, False),
            "kata-analyze": partial(self._analyze, True),
            "lz-genmove_analyze": partial(self._genmove_analyze, False),
            "kata-genmove_analyze": partial(self._genmove_analyze, True),
            "stop": lambda: None,
            "kata-raw-nn": self._raw_nn,
            "kata-get-rules": lambda: json.dumps(self._board.rules, separators=(",", ":")),
            "kata-set-rules": lambda first, *rest: self._board.set_rules(first + "".join(rest)),
            "kata-set-rule": lambda key, value: self._board.set_rules(json.dumps({key: value})),
            "get_komi": lambda: f"{self._board.komi:g}",
            "rectangular_boardsize": self._boardsize,
            "clear_cache": lambda: self.session.player.new_game(),
        }

    def _choose_handicap(self, is_fixed: bool, count: str) -> str:
        return " ".join(self._board.choose_handicap(parse_int(count), is_fixed))

    def _set_position(self, *words: str) -> None:
        if len(words) % 2:
            raise GtpError("syntax error")
        stones: dict[Side, list[str]] = {side: [] for side in SIDES}
        for colour, point in zip(words[::2], words[1::2], strict=True):
            stones[self._board.side_named(colour)].append(point)
        self._board.set_stones(black=stones["first"], white=stones["second"])

    def _final_status_list(self, status: str) -> str:
        if status not in ("alive", "seki", "dead"):
            raise GtpError("syntax error")
        return "\n".join(map(" ".join, self._board.chains(status)))

    def _loadsgf(self, name: str, move_number: str | None = None) -> None:
        self._board.load(Path(name), None if move_number is None else parse_int(move_number))

    def _genmove_cleanup(self, colour: str) -> str:
        side = self._board.side_named(colour)
        return self._choose_and_play(side, moves=self._board.cleanup_moves(side))

    def _analyze(self, is_kata: bool, *words: str) -> StreamedResponse:
        """Search until the next line of input comes."""
        command, stop = AnalyzeCommand.read(self._board, is_kata, words), threading.Event()
        player = self.session.player

        def run() -> None:
            search = partial(player.analyze, moves=command.moves, multipv=command.max_moves)
            with reporting(command, player, self.console.send) as report:
                report(search(command.state, time=math.inf, stop=stop, on_update=report))

        return StreamedResponse(run, stop)

    def _genmove_analyze(self, is_kata: bool, *words: str) -> StreamedResponse:
        """Only a network's search can list all its moves without changing how it plays."""
        command = AnalyzeCommand.read(self._board, is_kata, words)
        multipv = command.max_moves if self._board.has_network else max(command.min_moves, 1)

        def run() -> None:
            with reporting(command, self.session.player, self.console.send) as report:
                move = self._choose_and_play(
                    command.side, moves=command.moves, multipv=multipv, on_update=report
                )
            self.console.send(f"play {move}")

        return StreamedResponse(run)

    def _raw_nn(self, symmetry: str) -> str:
        if symmetry != "all" and parse_int(symmetry) > 7:
            raise GtpError("syntax error")
        return self._board.raw_nn(range(8) if symmetry == "all" else [parse_int(symmetry)])
