"""A record as SGF, FF[4] in UTF-8."""

import re
from collections.abc import Iterator

from plyforge.core.compiled import CompiledState
from plyforge.games.go import states
from plyforge.games.go.points import sgf_values
from plyforge.games.go.sgf import conventions, syntax
from plyforge.games.go.sgf.positions import RECORD_DEFAULTS
from plyforge.records.go import parsed
from plyforge.records.model import GameRecord, Node, state_after
from plyforge.records.tags import UNKNOWN
from plyforge.records.times import decimal

_PROPERTY_NAMES = {tag: name for name, tag in parsed.TAG_NAMES.items()}
_MARK_PROPERTIES = {mark: written for written, mark in parsed.MARKS.items()}
_RESERVED = {*parsed.TAG_NAMES, *parsed.FILE_PROPERTIES, *parsed.NODE_PROPERTIES}
_WIDTH = 72

_Properties = dict[str, list[str]]


def write(record: GameRecord) -> str:
    assert isinstance(record.start, CompiledState)
    start = record.start.game.state_at(record.start.record)
    root = {"FF": ["4"], "GM": ["1"], "CA": ["UTF-8"], **_opening(start, record.tags)}
    root |= _tags(record.tags) | _notes(record.root, "")
    lines = ["(" + syntax.node_text(root), ""]
    for token in _tokens(record.root, start):
        if len(lines[-1]) >= _WIDTH or (token == "(" and lines[-1]):
            lines.append("")
        lines[-1] += token
    return "\n".join(lines) + ")\n"


def _opening(start: CompiledState, tags: dict[str, str]) -> _Properties:
    """The size, rules and stones. What the record's source left unstated stays so."""
    written = {
        name: list(v) for name, v in next(syntax.read_trees(start.position)).nodes[0].items()
    }
    settings = states.settings_of(start)
    if tags.get("Komi") in UNKNOWN and settings.komi == RECORD_DEFAULTS.komi:
        del written["KM"]
    rules = tags.get("Rules")
    if (
        rules is not None
        and (conventions.rules_named(rules) or RECORD_DEFAULTS.rules) == settings.rules
    ):
        written["RU"] = [] if rules in UNKNOWN else [rules]
    if "Handicap" in tags and not settings.handicap and tags["Handicap"] in ("0", "1"):
        written["HA"] = [tags["Handicap"]]
    return written


def _tags(tags: dict[str, str]) -> _Properties:
    written: _Properties = {parsed.OTHER_TAG: []}
    for tag, text in tags.items():
        if tag in ("Komi", "Rules", "Handicap"):
            continue
        if tag in _PROPERTY_NAMES:
            written[_PROPERTY_NAMES[tag]] = [text]
        elif re.fullmatch("[A-Z]+", tag) and tag not in _RESERVED and tag != parsed.OTHER_TAG:
            written[tag] = [text]
        else:
            written[parsed.OTHER_TAG].append(f"{tag.replace(':', '_')}:{text}")
    return written


def _notes(node: Node, colour: str) -> _Properties:
    written: _Properties = {}
    for mark in node.marks:
        name, value = _MARK_PROPERTIES.get(mark, (parsed.OTHER_MARK, str(mark)))
        written.setdefault(name, []).append(value)
    if node.clock is not None and colour:
        written[colour + "L"] = [decimal(node.clock)]
    if node.spent is not None:
        written[parsed.SPENT] = [decimal(node.spent)]
    texts = {parsed.PREFACE: node.preface, "C": node.comment}
    return written | (node.extras or {}) | {name: [text] for name, text in texts.items() if text}


def _tokens(root: Node, start: CompiledState) -> Iterator[str]:
    values = sgf_values(start.record.size)
    waiting = _continuations(root, start)
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            yield item
            continue
        node, state = item
        after = state_after(state, node)
        colour = "" if node.move is None else "W" if after.to_move == "first" else "B"
        move = {colour: [values[str(after.last_move)]]} if colour else {}
        yield syntax.node_text(move | _notes(node, colour))
        waiting += _continuations(node, after)


def _continuations(node: Node, state: CompiledState) -> list[tuple[Node, CompiledState] | str]:
    """What follows a node, last first."""
    if len(node.children) == 1:
        return [(node.children[0], state)]
    return [item for child in reversed(node.children) for item in (")", (child, state), "(")]
