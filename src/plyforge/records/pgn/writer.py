"""A record in PGN's export format, in the dialect of its game."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from plyforge.core.game import State
from plyforge.records.model import GameRecord, Node
from plyforge.records.numbering import MoveNumber
from plyforge.records.pgn import syntax
from plyforge.records.pgn.dialect import PgnDialect
from plyforge.records.pgn.parsed import DIALECTS
from plyforge.records.results import SCORES

_WIDTH = 79


def write(record: GameRecord) -> str:
    dialect = DIALECTS[record.game.description.record_format]
    tags = _tags(record, dialect)
    header = "".join(f"[{name} {syntax.quoted(value)}]\n" for name, value in tags.items())
    result = tags["Result"] if tags["Result"] in SCORES.values() else "*"
    return f"{header}\n{_wrapped([*_movetext(record, dialect), result])}\n\n"


def _tags(record: GameRecord, dialect: PgnDialect) -> dict[str, str]:
    """The seven tag roster comes first, in its standard order."""
    start, present = record.start, record.tags.keys() | dialect.required_tags
    tags = {name: unknown for name, unknown in syntax.SEVEN_TAG_ROSTER.items() if name in present}
    tags |= {re.sub(r'[\s"\[\]%“”]', "_", k) or "_": text for k, text in record.tags.items()}
    tags.setdefault("Result", "*")
    for name in ("Variant", "SetUp", "FEN"):
        tags.pop(name, None)
    tags |= dialect.game_tags(start)
    if start.position != record.game.start().position:
        tags |= {"SetUp": "1", "FEN": start.position}
    return tags


class _PendingMove(NamedTuple):
    """A node that is yet to be written, with the state before it."""

    node: Node
    state: State
    number: MoveNumber
    alternatives: list[Node]


def _movetext(record: GameRecord, dialect: PgnDialect) -> Iterator[str]:
    root, start = record.root, record.start.play_on()
    yield from _annotations(root)
    waiting: list[_PendingMove | str] = [*_continuation(root, start, MoveNumber.first(start))]
    numbers_reply = True
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            numbers_reply = item == "(" or dialect.renumbers_replies
            yield item
            continue
        node, state, number, alternatives = item
        prefix = f"{number} " if number.side and (numbers_reply or not number.is_reply) else ""
        label = state.label(node.move or "")
        yield syntax.comment_token(node.preface)
        yield prefix + (syntax.move_token(label) if dialect.quotes_moves else label)
        yield from (annotations := _annotations(node))
        is_still_due = numbers_reply and number.side is None
        numbers_reply = is_still_due or (bool(annotations[-1]) and dialect.renumbers_replies)
        after = state.play(node.move or "")
        waiting += _continuation(node, after, number.next(after))
        for other in reversed(alternatives):
            waiting += [")", _PendingMove(other, state, number, []), "("]


def _continuation(node: Node, state: State, number: MoveNumber) -> list[_PendingMove]:
    children = node.children
    return [_PendingMove(children[0], state, number, children[1:])] if children else []


def _annotations(node: Node) -> list[str]:
    """The marks, and last the comment, which may be empty."""
    comment = syntax.comment_token(node.comment, node.clock, node.spent)
    return [*(f"${mark}" for mark in node.marks), comment]


def _wrapped(tokens: list[str]) -> str:
    """Lines are broken between tokens only, so a comment reads back as it was."""
    lines = [""]
    for token in filter(None, tokens):
        gap = "" if token == ")" or lines[-1][-1:] in ("", "(") else " "
        if len(lines[-1]) + len(token) >= _WIDTH and (gap or token == ")"):
            lines.append(token)
        else:
            lines[-1] += gap + token
    return "\n".join(lines)
