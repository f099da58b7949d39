"""A record as PGN's export format, or as PDN, which differs only in its tags."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from plyforge.core.game import State
from plyforge.games.chess.chess960 import is_chess960
from plyforge.records.model import GameRecord, Node
from plyforge.records.numbering import first_number, next_number, opener_of
from plyforge.records.pgn import checkers, syntax
from plyforge.records.pgn.chess import CHESS960
from plyforge.records.pgn.parsed import variant_of
from plyforge.records.results import SCORES

_WIDTH = 79


def write(record: GameRecord) -> str:
    tags = _tags(record)
    header = "".join(f"[{name} {syntax.quoted(value)}]\n" for name, value in tags.items())
    result = tags["Result"] if tags["Result"] in SCORES.values() else "*"
    return f"{header}\n{_filled([*_movetext(record), result])}\n\n"


def _tags(record: GameRecord) -> dict[str, str]:
    game, start = record.game, record.start
    source = game.origin.source
    tags = {k: v for k, v in syntax.ROSTER.items() if source == "chess" or k in record.tags}
    tags |= {re.sub(r'[\s"\[\]%“”]', "_", k) or "_": text for k, text in record.tags.items()}
    tags.setdefault("Result", "*")
    for name in ("Variant", "SetUp", "FEN"):
        tags.pop(name, None)
    if source == "checkers":
        tags["GameType"] = checkers.ENGLISH
    elif is_chess960(start):
        tags["Variant"] = CHESS960
    elif source != "chess":
        tags |= {"Variant": variant_of(game), syntax.VERSION_TAG: syntax.VERSION}
    if is_chess960(start) or start.position != game.start().position:
        tags |= {"SetUp": "1", "FEN": start.position}
    return tags


class _Turn(NamedTuple):
    """A node that is yet to be written, with the state before it."""

    node: Node
    state: State
    number: int
    alternatives: list[Node]


def _movetext(record: GameRecord) -> Iterator[str]:
    """In PDN a reply is numbered only where it starts a line, or pydraughts loses its place."""
    root, start = record.root, record.start.play_on()
    is_pdn = record.game.origin.source == "checkers"
    opener = opener_of(start)
    yield from _annotations(root)
    waiting: list[_Turn | str] = [*_continuation(root, start, first_number(start))]
    needs_number = True
    while waiting:
        turn = waiting.pop()
        if isinstance(turn, str):
            needs_number = turn == "(" or not is_pdn
            yield turn
            continue
        node, state, number, alternatives = turn
        counter = f"{number}. " if state.to_move == opener else f"{number}... " * needs_number
        annotations = _annotations(node)
        yield from (syntax.comment_token(node.preface), counter + _label(state, node), *annotations)
        needs_number = bool(annotations[-1]) and not is_pdn
        after = state.play(node.move or "")
        waiting += _continuation(node, after, next_number(number, after, opener))
        for other in reversed(alternatives):
            waiting += [")", _Turn(other, state, number, []), "("]


def _continuation(node: Node, state: State, number: int) -> list[_Turn]:
    return [_Turn(node.children[0], state, number, node.children[1:])] if node.children else []


def _label(state: State, node: Node) -> str:
    label = state.label(node.move or "")
    return label if state.game.origin.source in ("chess", "checkers") else syntax.move_token(label)


def _annotations(node: Node) -> list[str]:
    """The marks, and last the comment, which may be empty."""
    comment = syntax.comment_token(node.comment, node.clock, node.spent)
    return [*(f"${mark}" for mark in node.marks), comment]


def _filled(tokens: list[str]) -> str:
    """Lines are broken between tokens only, so a comment reads back as it was."""
    lines = [""]
    for token in filter(None, tokens):
        gap = "" if token == ")" or lines[-1][-1:] in ("", "(") else " "
        if len(lines[-1]) + len(token) >= _WIDTH and (gap or token == ")"):
            lines.append(token)
        else:
            lines[-1] += gap + token
    return "\n".join(lines)
