"""An external Go engine as a player. It is told the rules, and any stones that were set up."""

from collections.abc import Container
from typing import Any

from plyforge.core.game import State
from plyforge.games.go import states
from plyforge.protocols.gtp.client import GtpPlayer, play_commands
from plyforge.protocols.gtp.go.rules import presumed_handicap

# KataGo's plain `chinese` has no superko, and KGS's nearest to Tromp-Taylor is New Zealand's.
_RULE_NAMES = {
    "kata-set-rules": {"chinese": "chinese-kgs"},
    "kgs-rules": {"tromp-taylor": "new_zealand"},
}


class GoGtpPlayer(GtpPlayer):
    def _commands_for(self, state: State) -> list[str]:
        history = _since_last_edit(state.history())
        return _setup_commands(history, self._known) + play_commands(history)


def _since_last_edit(history: list[Any]) -> list[State]:
    """The end of a history, in which stones came and went only by moves."""
    edits = [int(state.record.edits) for state in history]
    return history[edits.index(edits[-1]) :]


def _setup_commands(history: list[Any], known: Container[str]) -> list[str]:
    """What comes before the moves of a history, for an engine that has the `known` commands."""
    settings = states.settings_of(history[-1])
    commands, komi = _rules_commands(settings.rules, known), settings.komi
    if "kata-set-rule" in known and presumed_handicap(history) != settings.handicap:
        commands.append("kata-set-rule whiteHandicapBonus 0")
        komi += history[-1].record.compensation
    commands += [f"boardsize {settings.size}", "clear_board", f"komi {komi}"]
    return commands + _stone_commands(history[0], settings.handicap, known)


def _rules_commands(name: str, known: Container[str]) -> list[str]:
    for command, names in _RULE_NAMES.items():
        if command in known:
            return [f"{command} {names.get(name, name)}"]
    return []


def _stone_commands(root: Any, handicap: int, known: Container[str]) -> list[str]:
    """Stones that all have liberties can be played in any order without a capture."""
    black, white = states.stones(root, "first"), states.stones(root, "second")
    if 2 <= handicap == len(black) and not white and "set_free_handicap" in known:
        return [f"set_free_handicap {' '.join(black)}"]
    stones = [f"b {point}" for point in black] + [f"w {point}" for point in white]
    if stones and "set_position" in known:
        return [f"set_position {' '.join(stones)}"]
    return [f"play {stone}" for stone in stones]
