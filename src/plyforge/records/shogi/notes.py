"""What a shogi format has no place for goes on a line that other programs take for a remark.

After the format's own sign for a remark, such a line reads `plyforge/1 clock=58.5 marks=1,14`.
"""

import re
from urllib.parse import quote, unquote

from plyforge.records.errors import unknown_version
from plyforge.records.model import ENDING, Node
from plyforge.records.shogi import endings
from plyforge.records.times import decimal, seconds_in

BOOKMARK = "bookmark"
_VERSION = "1"
_HEADING = re.compile(r"plyforge/([0-9]+) ")


def note_line(sign: str, node: Node, spent_stated: float | None, **others: str) -> list[str]:
    """The line for a node, if it needs one. `spent_stated` is the time that the format gave."""
    fields = {
        "spent": "" if node.spent in (None, spent_stated) else decimal(node.spent or 0),
        "clock": "" if node.clock is None else decimal(node.clock),
        "marks": ",".join(map(str, node.marks)),
        "preface": node.preface,
    }
    stated = [f"{name}={quote(text, ',')}" for name, text in (fields | others).items() if text]
    return [f"{sign}plyforge/{_VERSION} {' '.join(stated)}"] if stated else []


def take_note(node: Node, remark: str) -> bool:
    """Whether a remark, without its sign, is such a line. If so it is applied to the node."""
    if not (heading := _HEADING.match(remark)):
        return False
    if heading[1] != _VERSION:
        raise unknown_version(heading[1])
    for name, quoted in re.findall(r"(\w+)=(\S+)", remark):
        text = unquote(quoted)
        if name == "spent":
            node.spent = seconds_in(text)
        elif name == "clock":
            node.clock = seconds_in(text)
        elif name == "marks":
            node.marks = tuple(map(int, re.findall("[0-9]{1,3}", text)))
        elif name == "preface":
            node.preface = text
        elif name == BOOKMARK or (name == ENDING and text in endings.ENDINGS):
            node.extras = (node.extras or {}) | {name: text.split("\n")}
    return True
