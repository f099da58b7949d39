"""PGN's tokens, and the quoting that keeps other text from being taken for them."""

import re

from plyforge.records.model import Node
from plyforge.records.times import CLOCK, clock_face, seconds_in

VERSION_TAG, VERSION = "PlyforgeRecord", "1"
"""In the record of a game that has no format of its own."""
SEVEN_TAG_ROSTER = {
    "Event": "?", "Site": "?", "Date": "????.??.??", "Round": "?",
    "White": "?", "Black": "?", "Result": "*",
}  # fmt: skip

GLYPHS = {
    "!": 1, "?": 2, "!!": 3, "??": 4, "!?": 5, "?!": 6, "‼": 3, "⁇": 4, "⁉": 5, "⁈": 6,
    "(!)": 5, "(?)": 6, "□": 7, "*": 7, "=": 10, "∞": 13, "N": 146, "TN": 146,
    "+=": 14, "+/=": 14, "⩲": 14, "=+": 15, "=/+": 15, "⩱": 15,
    "+/-": 16, "±": 16, "-/+": 17, "∓": 17, "+-": 18, "+−": 18, "-+": 19, "−+": 19,
}  # fmt: skip

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_NAME = r"\s*\[\s*([^\s\"\[\]%“”][^\s\"\[\]“”]{0,99})"
# After the standard's form come those with bare quotes inside, curly quotes, or a part missing.
_TAG_FORMS = [
    re.compile(_NAME + value)
    for value in (
        r'\s*"((?:[^"\\]|\\.)*+)"\s*\]',
        r"""\s*["“”„'](.{0,1000}?)["“”']\s*\](?=\s*(?:$|[\[{;1*]))""",
        r'\s*"(.{0,1000}?)"?\]?\s*$',
    )
]
BARE_TAG = re.compile(r"\s*\[([A-Z]\w{0,99})(?:\s+([^\[\]]{0,1000}))?\]\s*$")


def match_tag(line: str, offset: int) -> re.Match[str] | None:
    for form in _TAG_FORMS:
        if match := form.match(line, offset):
            return match
    return None


def token_pattern(
    skipped: str, result: str, glyph: str, move: str, prose: str = "(?!)"
) -> re.Pattern[str]:
    """Move numbers and whatever else is `skipped`, then one token in a group named for its kind."""
    return re.compile(
        rf"(?:\s+|(?!0\.5-)[0-9]+ ?[.…]+|[.…]+{skipped})*+(?:"
        rf"(?P<result>{result})(?![^\s)\[{{;.,])|(?P<glyph>\$[0-9]{{1,3}}|[!?]{{1,2}}{glyph})"
        rf"|(?P<move>{move})|\{{ ?\[%clk (?P<clock>{CLOCK})\] ?\}}"
        rf"|\{{(?P<comment>[^}}]*+)\}}|\{{(?P<long_comment>.*)|;(?P<note>.*)"
        rf"|(?P<prose>{prose})|(?P<open>\()|(?P<close>\))|(?P<bracket>\[)|(?P<stray>\S)|(?P<end>$))"
    )


_TO = r" ?[-–—−‐‑:] ?"
RESULTS = rf"1{_TO}[0O]|[0O]{_TO}1|1/2(?:{_TO}1/2)?|½(?:{_TO}½)?|0[.,]5{_TO}0[.,]5|\*"
SYMBOLS = r"|\([!?]\)|[‼⁇⁉⁈□∞⩲⩱±∓]|\+/?[-−=]|[-−=]/?\+|=(?![A-Za-z])"
SAN_LETTER = r"[^\s{}()\[\];$!?+#=,\u200b‼⁇⁉⁈□∞⩲⩱±∓]"

PLAIN = token_pattern(
    skipped="",
    result=r"1-0|0-1|1/2-1/2|\*",
    glyph="",
    move=rf'{_QUOTED}|[^\s{{}}()\[\];$!?"]++',
)


def quoted(text: str) -> str:
    one_line = " ".join(text.split("\n")).replace("\r", " ")
    return '"' + one_line.replace("\\", "\\\\").replace('"', '\\"') + '"'


def unescaped(text: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", text) if "\\" in text else text


def move_token(move: str) -> str:
    """A move of any game as `PLAIN` reads it back: in quotes, if it looks like something else."""
    token = PLAIN.match(move)
    is_plain = token is not None and token["move"] == move and move[0] not in '"%'
    return move if is_plain else quoted(move)


# PGN has no way to put a closing brace in a comment, so that is written as in HTML. So is
# whatever else would not be read back as text.
_TIME_COMMAND = re.compile(rf"\[%(clk|clock|emt)\s+({CLOCK})\s*\] ?")
_NOT_TEXT = re.compile(r"[{}]|&(?=#(?:38|91|123|125);)|\[(?=%(?:clk|clock|emt)\s)")
_ENTITY = re.compile(r"&#(38|91|123|125);")


def take_times(node: Node, comment: str) -> str:
    """Give a node the clock times in a comment, and return the rest."""
    parts = _TIME_COMMAND.split(comment)
    for name, time in zip(parts[1::3], parts[2::3], strict=True):
        if name == "emt":
            node.spent = seconds_in(time)
        else:
            node.clock = seconds_in(time)
    return "".join(parts[::3])


def comment_text(text: str) -> str:
    return (_ENTITY.sub(lambda m: chr(int(m[1])), text) if "&#" in text else text).strip()


def comment_token(text: str, clock: float | None = None, spent: float | None = None) -> str:
    """A comment in braces, or nothing if there is nothing to say."""
    times = {"clk": clock, "emt": spent}
    parts = [f"[%{name} {clock_face(time)}]" for name, time in times.items() if time is not None]
    parts += [_NOT_TEXT.sub(lambda m: f"&#{ord(m[0])};", text)] if text else []
    return "{" + " ".join(parts) + "}" if parts else ""
