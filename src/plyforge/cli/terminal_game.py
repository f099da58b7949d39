"""A game at the terminal, between a person and a player or between two people."""

from contextlib import ExitStack
from datetime import date
from functools import cached_property
from pathlib import Path

import plyforge as pf
from plyforge.cli.analysis import opening_of, opening_rows, reason_rows
from plyforge.cli.interrupts import stopping_on_interrupt
from plyforge.core.dice import Dice, chooser, throw_text
from plyforge.core.game import SIDES, Side, other_side
from plyforge.core.limits import Limits
from plyforge.players.network_choice import settled

_HELP = "Type a move, or: moves, hint, undo, resign, help, quit. Ctrl-C hurries your opponent."


class TerminalGame:
    """`side` is the person's, or None for the one that moves next.

    The game is kept in `file`, if there is one, after every move.
    """

    def __init__(
        self,
        state: pf.State,
        side: Side | None,
        dice: Dice,
        opponent: pf.Player | None,
        limits: Limits,
        file: Path | None,
        eco: Path | None,
    ) -> None:
        self.first_state, self.dice, self.state = state, dice, dice.rolled(state)
        self.side, self.opponent, self.limits = side or self.state.to_move, opponent, limits
        self.game, self.file = state.game, file
        self.eco, self.opening = eco, opening_of(state, eco)
        self.is_running = True
        self.resignation: pf.Outcome | None = None
        self._closing = ExitStack()

    def run(self) -> None:
        """Play until the game ends or the person leaves, and say how to get back to it."""
        with self._closing:
            if self.opponent is not None:
                self._closing.enter_context(self.opponent).prepare()
            self._save()
            print(_HELP, *opening_rows(self.opening), sep="\n")
            self._print_throw()
            try:
                while self.is_running and self.state.outcome is None:
                    self._take_turn()
                if self.state.outcome is not None:
                    print(f"\n{self.state}")
            finally:
                self._print_game()

    def _take_turn(self) -> None:
        if self.opponent is not None and self.state.to_move != self.side:
            self._opponent_moves(self.opponent)
        else:
            self._person_moves()
        if self.state.is_chance:
            self.state = self.dice.rolled(self.state)
            self._print_throw()
        if self.state.outcome is not None:
            self._settle()
        self._save()
        before, self.opening = self.opening, opening_of(self.state, self.eco)
        if self.opening and self.opening != before:
            print(*opening_rows(self.opening))

    def _settle(self) -> None:
        self.state, network = settled(self.state)
        if network:
            print(f"The dead stones are judged with the network {network}.")

    def _print_throw(self) -> None:
        if text := throw_text(self.state):
            print(text)

    def _save(self) -> None:
        if self.file is None:
            return
        opponent_name = "human" if self.opponent is None else self.opponent.name
        first, second = ("human" if side == self.side else opponent_name for side in SIDES)
        tags = {"Date": f"{date.today():%Y.%m.%d}"}
        record = pf.GameRecord.of(
            self.state, players=(first, second), outcome=self.resignation, tags=tags
        )
        pf.write_records(self.file, record)

    def _print_game(self) -> None:
        moves = self.state.moves[len(self.first_state.moves) :]
        if moves:
            print(f"Moves: {' '.join(self.first_state.labels(moves))}")
            print(f"Position: {self.state.position}")

    def _think(self, player: pf.Player) -> pf.Analysis:
        limits = self.limits
        player.prepare()
        with stopping_on_interrupt() as stop:
            return player.analyze(
                self.state,
                time=limits.time,
                depth=limits.depth,
                nodes=limits.nodes,
                stop=stop,
                playing=True,
            )

    def _opponent_moves(self, opponent: pf.Player) -> None:
        analysis = self._think(opponent)
        if analysis.resign:
            self._resign()
            return
        source = " from its book" if analysis.from_book else ""
        print(f"{opponent.name} plays {self.state.label(analysis.move)}{source}")
        if analysis.reasons is not None:
            line = f"Line: {' '.join(self.state.labels(analysis.pv))} ({analysis.score})"
            print(line, *reason_rows(analysis), sep="\n")
        self.state = self.state.play(analysis.move)

    def _person_moves(self) -> None:
        """Show the board, and take lines until one changes it."""
        shown = self.state
        print(f"\n{shown}")
        while self.is_running and self.state is shown:
            try:
                self._handle(input("> ").strip())
            except pf.MoveError as error:
                print(f"{error}. Type `moves` for the legal moves.")
            except (EOFError, KeyboardInterrupt):
                print()
                self.is_running = False

    def _handle(self, line: str) -> None:
        match line.lower():
            case "" | "help" | "?":
                print(_HELP)
            case "moves":
                print(" ".join(map(self.state.label, self.state.legal_moves())))
            case "hint":
                analysis = self._think(self._hint_player)
                print(f"Hint: {self.state.label(analysis.move)} ({analysis.score})")
            case "undo":
                self._undo()
            case "resign":
                self._resign()
            case "quit" | "exit":
                self.is_running = False
            case _:
                self.state = self.state.play(line)

    @cached_property
    def _hint_player(self) -> pf.Player:
        return self._closing.enter_context(pf.player("best", self.game))

    def _undo(self) -> None:
        """Go back to just before the last move that a person made."""
        earlier = self.state.history()[len(self.first_state.history()) - 1 : -1]
        sides = SIDES if self.opponent is None else [self.side]
        if turns := [state for state in earlier if chooser(state) in sides]:
            self.state = turns[-1]
        else:
            print("There is no move to take back.")

    def _resign(self) -> None:
        self.resignation = pf.Outcome(other_side(self.state.to_move), "resignation")
        print(self.game.describe(self.resignation))
        self.is_running = False
