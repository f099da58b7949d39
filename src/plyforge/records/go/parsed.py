"""What an SGF game tree means as a record: its tags, its start, its moves and their notes."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import Game, State
from plyforge.errors import MoveError
from plyforge.games.go import states
from plyforge.games.go.points import read_sgf_move, sgf_moves
from plyforge.games.go.settings import GoSettings
from plyforge.games.go.sgf import conventions, positions, syntax
from plyforge.games.go.sgf.positions import SIDE_OF
from plyforge.records.errors import MAX_DEPTH
from plyforge.records.model import SETUP_PROPERTIES, Node, state_after
from plyforge.records.parsed import ParsedGame, expected_game, replay
from plyforge.records.times import seconds_in

TAG_NAMES = {
    "PB": "Black", "PW": "White", "BR": "BlackRank", "WR": "WhiteRank",
    "BT": "BlackTeam", "WT": "WhiteTeam", "EV": "Event", "RO": "Round", "PC": "Site",
    "DT": "Date", "RE": "Result", "KM": "Komi", "RU": "Rules", "HA": "Handicap",
    "TM": "TimeControl", "OT": "Overtime", "ON": "Opening", "GN": "Title", "GC": "About",
    "AN": "Annotator", "SO": "Source", "US": "EnteredBy", "CP": "Copyright",
    "AP": "Application",
}  # fmt: skip
MARKS = {
    ("TE", "1"): 1, ("BM", "1"): 2, ("TE", "2"): 3, ("BM", "2"): 4,
    ("IT", ""): 5, ("DO", ""): 6, ("DM", "1"): 10, ("UC", "1"): 13,
    ("GW", "1"): 14, ("GB", "1"): 15, ("GW", "2"): 18, ("GB", "2"): 19,
}  # fmt: skip
# SGF lets a program have properties of its own. Ours hold what the standard ones cannot.
OTHER_TAG, OTHER_MARK, SPENT, PREFACE = "PFTAG", "PFNAG", "PFSPENT", "PFPRE"

STONE_PROPERTIES = ("AB", "AW", "AE")
FILE_PROPERTIES = ("FF", "GM", "CA", "SZ")
NODE_PROPERTIES = {
    "B", "W", "BL", "WL", "OB", "OW", "KO", "MN", "C", "N", "V", "HO", "FG", "PM", "VW",
    "AR", "CR", "DD", "LB", "LN", "MA", "SL", "SQ", "TR", "TB", "TW", "L", "M",
    OTHER_MARK, SPENT, PREFACE, *SETUP_PROPERTIES, *(name for name, _ in MARKS),
}  # fmt: skip

_NODE_OPENING = re.compile(r"\[(?:[^\\\]]++|\\.)*+\]|(;|\((?=\s*[A-Za-z]))", re.DOTALL)


class ParsedSgf(ParsedGame):
    """Until they are resolved, moves are a colour and a point: `Bpd`."""

    def __init__(self, tree: syntax.SgfTree, text: str, line: int) -> None:
        super().__init__(line)
        self._tree = tree
        self._text = text
        self._nodes_read: list[Node] = []

    def resolve(self, wanted: Game | None) -> State:
        game = expected_game("go", wanted)
        assert isinstance(game, CompiledGame)
        self._build_tree()
        settings = self._settings(game)
        start = self._start(game, settings)
        if not self._resolve_quickly(start, settings.size):
            self._number_lines()
            self._warn_of_stones_in_main_line()
            replay(self, start, self._step)
        return start

    # The tree

    def _build_tree(self) -> None:
        waiting: list[tuple[syntax.SgfTree, Node | None, bool]] = [(self._tree, None, True)]
        while waiting:
            tree, node, is_main = waiting.pop()
            for written in tree.nodes:
                if node is not None and len(written) == 1 and (move := _move_in(written)):
                    node = self.add_node(node, move, 0)
                else:
                    node = self._read_node(written, node, is_main)
                self._nodes_read.append(node)
            branches = [(b, node, is_main and b is tree.branches[0]) for b in tree.branches]
            waiting += reversed(branches)

    def _read_node(self, written: syntax.Node, parent: Node | None, is_main: bool) -> Node:
        """A first node that has a move becomes two, since a record's root has none."""
        move = _move_in(written)
        node = self.root if parent is None else self.add_node(parent, move, 0)
        for name, values in written.items():
            if parent is None and name in FILE_PROPERTIES:
                continue
            is_tag = name not in NODE_PROPERTIES if parent is None else name in TAG_NAMES
            if is_tag and is_main and TAG_NAMES.get(name) not in self.tags:
                self._read_tag(name, values)
            elif move is None or name != move[0]:
                _read_property(node, name, values)
        if move is not None and (len(written[move[0]]) > 1 or {"B", "W"} <= written.keys()):
            kept = f"{move[0]}[{move[1:]}]"
            self.warn(self.line, f"a node has several moves, and only {kept} is kept")
            (node.extras or {}).pop("W", None)
        return self.add_node(node, move, 0) if parent is None and move is not None else node

    def _read_tag(self, name: str, values: Sequence[str]) -> None:
        if name == OTHER_TAG:
            self.tags.update(value.partition(":")[::2] for value in values)
        else:
            distinct = dict.fromkeys(filter(None, map(str.strip, values)))
            self.tags[TAG_NAMES.get(name, name)] = ", ".join(distinct)

    def _number_lines(self) -> None:
        """Give each node its line. Only a warning needs that, so the fast path leaves it out."""
        openings = (match.start() for match in _NODE_OPENING.finditer(self._text) if match[1])
        line, counted = self.line, 0
        for node, offset in zip(self._nodes_read, openings, strict=False):
            line += self._text.count("\n", counted, offset)
            node.line, counted = line, offset

    # The start

    def _settings(self, game: CompiledGame) -> GoSettings:
        """Tags may come from any node of the main line, so they stand in for the root's."""
        root, *rest = self._tree.main_line() or [{}]
        stated = {
            n: [self.tags[TAG_NAMES[n]]] for n in ("RU", "HA", "KM") if TAG_NAMES[n] in self.tags
        }
        merged = {**root, **stated}
        root = {k: v for k, v in merged.items() if k not in ("RU", "HA") or v[0].strip()}
        settings, warnings = positions.settings_in(game, [root, *rest])
        for warning in warnings:
            self.warn(self.line, warning)
        is_known = conventions.komi_in(self.tags.get("Komi", "")) is not None
        self.tags["Komi"] = f"{settings.komi:g}" if is_known else "?"
        self.tags.setdefault("Rules", "?")
        if conventions.is_from_fox(root) and "Result" in self.tags:
            self.tags["Result"] = _margin_in_points(self.tags["Result"])
        return settings

    def _start(self, game: CompiledGame, settings: GoSettings) -> CompiledState:
        """Take into the start all that is set up before the first move or the first fork."""
        setups: list[syntax.Node] = [_take_setup(self.root)]
        node = self.root
        while len(node.children) == 1 and node.children[0].move is None:
            setups.append(_take_setup(node.children[0]))
            node = node if _drop_if_bare(node) else node.children[0]
        if not any(name in setup for setup in setups for name in STONE_PROPERTIES):
            setups.append({"AB": _take_handicap_moves(node, settings.handicap)})
        first = next((later.move for later in node.main_line() if later.move), None)
        first_move = [{first[0]: [first[1:]]}] if first else []
        return positions.initial_state(game, settings, [*setups, *first_move])

    # The moves

    def _resolve_quickly(self, start: CompiledState, size: int) -> bool:
        """Resolve a game that has no variations, no setup and no faults, in one compiled call."""
        line = self.root.main_line()
        if len(line) > MAX_DEPTH or len(self.root.children) > 1:
            return False
        if any(len(node.children) > 1 or (node.extras and _sets_up(node)) for node in line):
            return False
        line = [node for node in line if node.move]
        written: list[str] = [node.move for node in line]  # type: ignore[misc]
        turns = "BW" if start.to_move == "first" else "WB"
        if "".join([move[0] for move in written]) != (turns * len(line))[: len(line)]:
            return False
        names = sgf_moves(size)
        moves = [names.get(move[1:], "") for move in written]
        sides = [SIDE_OF[letter] for letter in turns] * len(line)
        if "" in moves or states.find_violations(start, sides[: len(line)], moves):
            return False
        for node, move in zip(line, moves, strict=True):
            node.move = move
        return True

    def _warn_of_stones_in_main_line(self) -> None:
        for node in self.root.main_line():
            if node.extras and any(name in node.extras for name in STONE_PROPERTIES):
                self.warn(node.line, "stones are set up here, so the moves alone are not the game")
                return

    def _step(self, state: State, node: Node) -> State:
        assert isinstance(state, CompiledState)
        if node.move is None:
            _give_turn_to_next_mover(node)
            return state_after(state, node)
        side = SIDE_OF[node.move[0]]
        name = state.game.side_name(side)
        (node.extras or {}).pop("PL", None)
        node.extras = node.extras or None
        if side != state.to_move:
            self.warn(node.line, f"{name} moves out of turn, so a pass is put in before it")
            self.faults["out-of-turn"] = self.line, "a side moves out of turn"
            _put_pass_before(node)
        else:
            node.move = read_sgf_move(node.move[1:].replace("pass", ""), state.record.size)
        try:
            return state_after(state, node)
        except MoveError as error:
            number, cause = len(state.moves) + 1, str(error).rpartition(": ")[2]
            raise type(error)(f"move {number}, {name} {node.move}, is illegal: {cause}") from None


def _move_in(written: syntax.Node) -> str | None:
    if "B" in written:
        return "B" + written["B"][0]
    return "W" + written["W"][0] if "W" in written else None


def _read_property(node: Node, name: str, values: Sequence[str]) -> None:
    value = values[0].strip()
    seconds = seconds_in(value) if name in ("BL", "WL", SPENT) else None
    marks = [_mark(name, text.strip()) for text in values]
    if name == "C":
        node.comment = "\n".join(values).strip()
    elif name == PREFACE:
        node.preface = value
    elif seconds is not None and name == SPENT:
        node.spent = seconds
    elif seconds is not None and node.move is not None and name[0] == node.move[0]:
        node.clock = seconds
    elif all(marks):
        node.marks += tuple(marks)
    else:
        node.extras = (node.extras or {}) | {name: list(values)}


def _mark(name: str, value: str) -> int:
    """The mark that a property stands for, or 0."""
    if name == OTHER_MARK and re.fullmatch("[0-9]{1,3}", value):
        return int(value)
    return MARKS.get((name, value)) or MARKS.get((name, "" if value else "1"), 0)


def _sets_up(node: Node) -> bool:
    return any(name in (node.extras or ()) for name in SETUP_PROPERTIES)


def _take_setup(node: Node) -> syntax.Node:
    extras = node.extras or {}
    setup = {name: extras.pop(name) for name in SETUP_PROPERTIES if name in extras}
    node.extras = extras or None
    return setup


def _drop_if_bare(parent: Node) -> bool:
    """Remove the only child of `parent` if nothing is said about it."""
    child = parent.children[0]
    if child.comment or child.marks or child.extras or child.preface or child.spent:
        return False
    parent.children = child.children
    return True


def _take_handicap_moves(parent: Node, handicap: int) -> list[str]:
    """Remove handicap stones that are written as moves by Black, and give their points."""
    stones = list(itertools.islice(_unforked(parent), handicap))
    if len(stones) < handicap or not all((node.move or "W")[0] == "B" for node in stones):
        return []
    points = [str(node.move)[1:] for node in stones]
    for node in stones:
        node.move = node.clock = None
        parent = parent if _drop_if_bare(parent) else node
    return points


def _unforked(node: Node) -> Iterator[Node]:
    while len(node.children) == 1:
        node = node.children[0]
        yield node


def _give_turn_to_next_mover(node: Node) -> None:
    """After a setup, as for each problem of a collection, the next move shows whose turn it is."""
    mover = node.children[0].move if node.children else None
    if node.extras and mover and _sets_up(node):
        node.extras["PL"] = [mover[0]]


def _put_pass_before(node: Node) -> None:
    """Make `node` a pass, and what it was its child."""
    moved = replace(node)
    node.move, node.children = "pass", [moved]
    node.comment = node.preface = ""
    node.marks, node.clock, node.spent, node.extras = (), None, None, None


def _margin_in_points(result: str) -> str:
    """A margin that ends in a quarter was counted in stones, as in China. Each is two points."""
    won = re.fullmatch(r"([BW]\+)([0-9]{1,3}\.[27]5)", result)
    return f"{won[1]}{2 * float(won[2]):g}" if won else result
