"""Go positions as SGF text: reading the main line of a game into a state, and writing one."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import Side
from plyforge.errors import MoveError, PositionError
from plyforge.games.go import rules, states
from plyforge.games.go.board import BLACK, EMPTY, WHITE, Position
from plyforge.games.go.points import POINT_NAMED, read_sgf_move, read_sgf_points, sgf_values
from plyforge.games.go.settings import RULE_SETS, GoSettings, fixed_handicap, usual_komi
from plyforge.games.go.sgf import conventions, syntax

SIDE_OF: dict[str, Side] = {"B": "first", "W": "second"}
_LETTERS = {BLACK: "B", WHITE: "W"}
_SETUP = {"AB": BLACK, "AW": WHITE, "AE": EMPTY}
# SGF whose root has only these is a bare position. Any other is the record of a game.
_POSITION_PROPERTIES = {"SZ", "KM", "RU", "HA", *_SETUP, "PL", "B", "W", "TB", "TW", "MA", "C"}
RECORD_DEFAULTS = GoSettings(rules="japanese", komi=0)
"""For a record that does not say. Old games had no komi, and simple ko refuses the fewest moves."""


def settings_in(game: CompiledGame, line: Sequence[syntax.Node]) -> tuple[GoSettings, list[str]]:
    """The settings of a main line, and a warning for each value that is not taken as it stands.

    Where the SGF is silent, the options that the user gave the game hold. For the rest, a record
    has `RECORD_DEFAULTS` and a bare position has the game's defaults.
    """
    root, own = {**line[0]}, states.settings_of(game.start())
    given = {option.name for option in game.origin.declared if option.is_given}
    if root.keys() <= _POSITION_PROPERTIES:
        settings, warnings = read_settings(root, own)
        if "komi" not in given and conventions.komi_in(root.get("KM", [""])[0]) is None:
            settings = replace(settings, komi=usual_komi(settings.rules, settings.handicap))
        return settings, warnings
    leading_black_moves = itertools.takewhile(lambda node: "B" in node, filter(_movers, line))
    if conventions.is_from_fox(root) and (stones := len(list(leading_black_moves))) > 1:
        root["HA"] = [str(stones)]  # Fox may say nothing of a handicap that it writes as moves
    rules = own.rules if "rules" in given else RECORD_DEFAULTS.rules
    komi = own.komi if "komi" in given else RECORD_DEFAULTS.komi
    return read_settings(root, replace(RECORD_DEFAULTS, rules=rules, komi=komi))


def read_settings(root: syntax.Node, defaults: GoSettings) -> tuple[GoSettings, list[str]]:
    """The settings in a root node, and a warning for each value that is not taken as it stands."""
    given = {name: values[0].strip() for name, values in root.items() if values}
    if given.get("GM") not in (None, "", "1"):
        raise PositionError(f"GM[{given['GM'][:20]}] is not a game of Go")
    size = _size(given["SZ"]) if given.get("SZ") else defaults.size
    rules, count = conventions.rules_named(given.get("RU", "")), _number(given.get("HA", ""))
    komi = conventions.komi_in(given.get("KM", ""))
    read = (("RU", "rule set", rules), ("HA", "handicap", count), ("KM", "komi", komi))
    warnings = [
        f"{name}[{given[name][:40]}] is not understood, so the {subject} is unknown"
        for name, subject, value in read
        if name in given and value is None
    ]
    if conventions.has_tax_or_button(given.get("RU", "")):
        warnings.append("RU asks for a group tax or a button, which is not counted")
    rules = rules or defaults.rules
    handicap = 0 if count is None or 0 <= count < 2 else int(count)
    is_exact = "RU" in root and root.keys() <= _POSITION_PROPERTIES  # as `path_text` writes it
    if komi is None:
        komi = defaults.komi
    elif conventions.is_from_fox(root):
        komi = conventions.fox_komi(komi, rules, int(count or 0))
    elif not is_exact and conventions.likely_komi(komi) != komi:
        komi = conventions.likely_komi(komi)
        warnings.append(f"the komi {given['KM'][:40]!r} is taken to mean {komi:g} points")
    return GoSettings(size, rules, handicap, komi), warnings


def _number(text: str) -> float | None:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _size(text: str) -> int:
    sides = {part.strip() for part in text.split(":")}
    if len(sides) != 1 or not (side := sides.pop()).isdecimal() or len(side) > 6:
        raise PositionError(f"SZ[{text[:20]}] is not the size of a square board")
    return int(side)


def read_state(game: CompiledGame, text: str) -> CompiledState:
    """The state at the end of the main line of the first game in SGF text."""
    tree = next(syntax.read_trees(text), None)
    if tree is None:
        raise PositionError("a Go position is SGF text, such as (;SZ[9];B[ee])")
    nodes = tree.main_line() or [{}]
    filled_in = {name: values for name, values in nodes[0].items() if values[0].strip()}
    settings, warnings = settings_in(game, [filled_in, *nodes[1:]])
    if warnings:
        raise PositionError(f"{warnings[0]}; correct it, or leave it out to use the game's")
    state = initial_state(game, settings, nodes)
    state = _play_nodes(state, nodes[setup_length(nodes) :], settings.size)
    return with_marked_dead(state, nodes[-1], settings.size)


def setup_length(nodes: Sequence[syntax.Node]) -> int:
    """How many nodes come before the first move."""
    return next((n for n, node in enumerate(nodes) if _movers(node)), len(nodes))


def initial_state(
    game: CompiledGame, settings: GoSettings, nodes: Sequence[syntax.Node]
) -> CompiledState:
    """The state just before the first move of a line, with that move's side to play.

    A handicap whose stones are neither set up nor played by Black is placed as a fixed one.
    """
    state = states.empty_board(game, settings)
    state = states.with_turn(state, "second" if settings.handicap else "first")
    for node in _without_redundant_pl(nodes[: setup_length(nodes) + 1]):
        state = set_up(state, node, settings.size)
        if letters := _movers(node):
            state = states.with_turn(state, SIDE_OF[letters[0]])
    is_bare = state.record.empty_count == settings.size**2
    if settings.handicap and is_bare and state.to_move == "second":
        return states.with_handicap(state, fixed_handicap(settings.size, settings.handicap))
    return state


def _movers(node: syntax.Node) -> list[str]:
    return [name for name in node if name in SIDE_OF]


def _without_redundant_pl(nodes: Sequence[syntax.Node]) -> list[syntax.Node]:
    """A move shows whose turn it is, so a PL before it is ignored, whatever it says."""
    end = max((n + 1 for n, node in enumerate(nodes) if _movers(node)), default=0)
    return [
        {k: v for k, v in node.items() if k != "PL"} if n < end and "PL" in node else node
        for n, node in enumerate(nodes)
    ]


def set_up(state: CompiledState, node: syntax.Node, size: int) -> CompiledState:
    """Apply a node's AB, AW, AE and PL."""
    if any(name in node for name in _SETUP):
        points = (read_sgf_points(node.get(name, ()), size) for name in _SETUP)
        state = states.with_stones(state, *points)
    if "PL" in node:
        letter = node["PL"][0].strip()[:1].upper().replace("1", "B").replace("2", "W")
        if letter not in SIDE_OF:
            raise PositionError(f"PL[{node['PL'][0][:20]}] names neither B nor W")
        state = states.with_turn(state, SIDE_OF[letter])
    return state


def _play_nodes(state: CompiledState, nodes: Sequence[syntax.Node], size: int) -> CompiledState:
    numbers = itertools.count(1)
    for index, node in enumerate(_without_redundant_pl(nodes)):
        state = set_up(state, node, size) if index else state
        for letter in _movers(node):
            number, move = next(numbers), read_sgf_move(node[letter][0], size)
            state = states.with_turn(state, SIDE_OF[letter])
            try:
                state = state.play(move)
            except MoveError as error:
                cause = str(error).rpartition(": ")[2]
                raise PositionError(f"move {number}, {move}, is illegal: {cause}") from None
    return state


def with_marked_dead(state: CompiledState, node: syntax.Node, size: int) -> CompiledState:
    """Stones in the opponent's territory, TB or TW, are dead."""
    if "TB" not in node and "TW" not in node:
        return state
    dead = set(read_sgf_points(node.get("TB", ()), size)) & set(states.stones(state, "second"))
    dead |= set(read_sgf_points(node.get("TW", ()), size)) & set(states.stones(state, "first"))
    return state.agree(dead)


def settings_node(settings: GoSettings) -> dict[str, list[str]]:
    return {
        "SZ": [str(settings.size)],
        "KM": [repr(float(settings.komi)).removesuffix(".0")],
        "RU": [RULE_SETS[settings.rules].sgf_name],
        "HA": [str(settings.handicap)] if settings.handicap else [],
    }


def path_text(path: Sequence[CompiledState]) -> str:
    """SGF for the last state of a path: the start, each move, and each edit on the way."""
    positions = [state.record for state in path]
    first, final = positions[0], positions[-1]
    values = sgf_values(final.size)
    setup = _changes(np.full_like(first.colour, EMPTY), first)
    nodes = [settings_node(GoSettings.of(final)) | setup]
    mover = WHITE if final.handicap else BLACK
    for state, (before, after) in zip(path[1:], itertools.pairwise(positions), strict=True):
        move = str(state.last_move)
        nodes.append({_LETTERS[before.mover]: [values[move]]})
        mover = BLACK + WHITE - before.mover
        if after.edits != before.edits:
            rules.play(before, POINT_NAMED[move])
            nodes.append(_changes(before.colour, after))
    is_resumed = final.passes == 0 and path[-1].last_move == "pass"
    if final.mover != mover or is_resumed:
        nodes += [{}] if _movers(nodes[-1]) else []
        nodes[-1]["PL"] = [_LETTERS[final.mover]]
    if final.agreed:
        nodes[-1] |= territory(final)
    return f"({''.join(map(syntax.node_text, nodes))})"


def _values_where(chosen: Any, size: int) -> list[str]:
    return [sgf_values(size)[name] for name in states.names_where(chosen)]


def _changes(colours: Any, pos: Position) -> dict[str, list[str]]:
    """The setup properties that turn a board of these colours into that of `pos`."""
    board = np.asarray(pos.colour)
    return {
        name: _values_where((board == colour) & (board != colours), pos.size)
        for name, colour in _SETUP.items()
    }


def territory(pos: Position) -> dict[str, list[str]]:
    board, dead, owners = np.asarray(pos.colour), np.asarray(pos.dead) != 0, states.count(pos)[1]
    properties = {}
    for name, colour in (("TB", BLACK), ("TW", WHITE)):
        is_owned = (board == EMPTY) & (owners == colour) | dead & (board != colour)
        properties[name] = _values_where(is_owned, pos.size) or [""]
    return properties
