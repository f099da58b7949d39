"""The syntax of SGF, FF[4] and the older forms: game trees, nodes, properties and escapes.

Nothing here recurses, because some servers put every move in a variation of its own.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType

from plyforge.errors import PositionError

MAX_NESTING = 100_000

Node = Mapping[str, Sequence[str]]
"""A node's properties by name, with their values unescaped. Nodes may be shared: never edit one."""

_VALUE = r"\[(?:[^\\\]]++|\\.)*+\]"
_GAME_START = re.compile(r"\(\s*+(?:;|[A-Z][A-Za-z]*+\s*+\[)")
_TOKEN = re.compile(
    rf"""\s*+(?:
        (?P<moves>(?:;[BW]\[[a-t]{{0,2}}\]\s*+(?=[;()]))++)
        | (?P<mark>[;()])
        | (?P<name>[A-Za-z][A-Za-z0-9_]*+)\s*+(?P<values>(?:{_VALUE}\s*+)++)
    )""",
    re.DOTALL | re.VERBOSE,
)
_VALUES = re.compile(_VALUE, re.DOTALL)
_ESCAPE = re.compile(r"\\(?:\r\n|\n\r|[\r\n]|(.))", re.DOTALL)


class SgfError(PositionError):
    """Text that is not SGF. `offset` is where reading stopped."""

    def __init__(self, problem: str, text: str = "", offset: int = 0) -> None:
        line = text.count("\n", 0, offset) + 1
        super().__init__(f"{problem}, on line {line}" if line > 1 else problem)
        self.offset = offset


@dataclass(eq=False, repr=False, slots=True)
class SgfTree:
    """A run of nodes, then its continuations, the main one first.

    Only a game's outermost tree has `warnings`, about faults that reading could get past.
    """

    nodes: list[Node] = field(default_factory=list)
    branches: list["SgfTree"] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def main_line(self) -> list[Node]:
        tree, line = self, list(self.nodes)
        while tree.branches:
            tree = tree.branches[0]
            line += tree.nodes
        return line


class _MoveNodes(dict[str, Node]):
    """The one node for each bare move, such as `B[pd]`. Nearly all nodes are of this kind."""

    def __missing__(self, text: str) -> Node:
        node = self[text] = MappingProxyType({text[0]: (text[2:-1],)})
        return node


_move_nodes = _MoveNodes()


def unescape(value: str) -> str:
    """A backslash keeps the next character, but drops a line break."""
    return _ESCAPE.sub(r"\1", value) if "\\" in value else value


def escape(value: str) -> str:
    return value.replace("\\", "\\\\").replace("]", "\\]")


def node_text(node: Node) -> str:
    """A node as SGF, such as `;B[pd]C[good]`. Properties with no value are left out."""
    lists = ((name, "][".join(map(escape, values))) for name, values in node.items() if values)
    return ";" + "".join(f"{name}[{values}]" for name, values in lists)


def find_game(text: str, offset: int = 0) -> int | None:
    """Where the next game tree opens. Any text may come before it."""
    found = _GAME_START.search(text, offset)
    return found.start() if found else None


def read_trees(text: str) -> Iterator[SgfTree]:
    """Each game of a collection. Raises SgfError."""
    start = find_game(text)
    while start is not None:
        tree, end = read_tree(text, start)
        yield tree
        start = find_game(text, end)


def read_tree(text: str, start: int) -> tuple[SgfTree, int]:
    """The game that `find_game` found at `start`, and where it ends. Raises SgfError."""
    game = SgfTree()
    open_trees = [game]
    node: dict[str, list[str]] | None = None
    offset = start + 1
    while open_trees:
        token = _TOKEN.match(text, offset)
        if token is None:
            _refuse_unless_cut_short(text, offset)
            game.warnings.append("the game ends without its closing parenthesis")
            return game, len(text)
        offset = token.end()
        tree = open_trees[-1]
        if token["mark"] == ")":
            open_trees.pop()
            node = None
        elif token["mark"] == "(":
            if len(open_trees) == MAX_NESTING:
                raise SgfError(f"variations are nested over {MAX_NESTING:,} deep", text, offset)
            tree.branches.append(SgfTree())
            open_trees.append(tree.branches[-1])
            node = None
        elif tree.branches:
            raise SgfError("a node follows the variations that should end its line", text, offset)
        elif token["moves"]:
            moves = token["moves"].replace(";", " ").split()
            tree.nodes += map(_move_nodes.__getitem__, moves)
        elif token["mark"]:
            tree.nodes.append(node := {})
        else:
            if node is None:
                game.warnings.append("a node does not begin with a semicolon")
                tree.nodes.append(node := {})
            _add_property(node, token["name"], token["values"])
    return game, offset


def _add_property(node: dict[str, list[str]], name: str, values: str) -> None:
    if not name.isupper():  # before FF[4], `SiZe` was a way to write `SZ`
        name = "".join(filter(str.isupper, name)) or name.upper()
    node.setdefault(name, []).extend(unescape(value[1:-1]) for value in _VALUES.findall(values))


def _refuse_unless_cut_short(text: str, offset: int) -> None:
    rest = text[offset:].lstrip()
    if re.match(r"\w*\s*\[", rest) and not _VALUES.match(rest, rest.index("[")):
        raise SgfError(f"the value at {rest[:20]!r} has no closing bracket", text, offset)
    if rest:
        raise SgfError(f"expected a property, a node or a variation at {rest[:20]!r}", text, offset)
