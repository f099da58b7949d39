"""Bytes to text, in the encoding that the caller, a byte-order mark or the file itself names.

Failing those, a game that is valid UTF-8 is that, and a library says what the others are. Files are
often joined, so each game is tried by itself.
"""

import codecs
import importlib.util
import itertools
import re
from collections.abc import Callable, Iterable, Iterator

_BLOCK_SIZE = 1 << 16
_WIDE_MARKS = {
    **dict.fromkeys((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    **dict.fromkeys((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
}
# The first line of KIF or CSA, and the root of each game of SGF, may name an encoding.
_HEADING = re.compile(rb"(?:#KI[F2] version=\S+ |'(?:CSA )?)encoding=([\w-]{2,30})")
_OF_A_ROOT = re.compile(rb"(?:FF|GM|SZ)\[\d+\]|PB\[|CA(?<![A-Z]CA)\s*\[\s*([\w-]{2,30})\s*\]")
_SGF_OR_OTHER = re.compile(
    rb"""(\(\s*;?\s*[A-Za-z]+\s*\[)|^[ \t]*\[\w+ *"|^#KI|^[*']""", re.MULTILINE
)
# Where two files may have been joined, in a format other than SGF. One line is too little to try
# as UTF-8, since a short Chinese or Korean name can be valid by chance.
_JOINT = re.compile(
    rb"""(?:\[\w+\ *"[^\r\n]*\s*)+              # the tags of PGN or PDN
    | \s(?:1-0|0-1|1/2-1/2|\*)(?=[\r\n%;])       # their result
    | ^(?:\w+/){7}                               # a position of EPD
    | ^(?:/|V\d)                                 # CSA's separator or version
    | ^(?:\#|.{1,40}(?:\xef\xbc\x9a|\x81\x46))   # KIF's title, or a header with its wide colon
    """,
    re.MULTILINE | re.VERBOSE,
)
# Programs write the name of a standard, and then use their system's extension of it.
_EXTENSIONS = {
    **dict.fromkeys(("shift_jis", "sjis", "windows-31j", "x-sjis"), "cp932"),
    **dict.fromkeys(("gb2312", "gbk"), "gb18030"),
    **dict.fromkeys(("euc_kr", "ks_c_5601-1987"), "cp949"),
    **dict.fromkeys(("iso8859-1", "ascii"), "cp1252"),
    **{"big5": "cp950", "windows-874": "cp874"},
    **{"utf-16": "utf-16-le", "utf-32": "utf-32-le"},  # with no byte-order mark, as on Windows
}
# No byte below "0" is part of a longer character, in any encoding that extends ASCII.
_UP_TO_A_SAFE_CUT = re.compile(rb".*[\x00-\x2f]", re.DOTALL)

# One of the two is installed: chardetng is the better on a few names, where it has a build.
if importlib.util.find_spec("chardetng_py"):
    import chardetng_py

    def _detected(raw: bytes, country: bytes | None) -> str:
        return str(chardetng_py.detect(raw, allow_utf8=True, tld=country))
else:
    import chardet

    _JAPANESE = ("utf-8", "cp932", "euc-jp", "iso-2022-jp")

    def _detected(raw: bytes, country: bytes | None) -> str:
        era, only = chardet.EncodingEra.MODERN_WEB, _JAPANESE if country == b"jp" else None
        return str(chardet.detect(raw, encoding_era=era, include_encodings=only)["encoding"])


def codec_named(name: str) -> str | None:
    """Python's codec for text that is said to be in the encoding `name`."""
    try:
        codec = _EXTENSIONS.get(name.lower()) or codecs.lookup(name).name
        b"a\xff".decode(codec, "replace")
    except (LookupError, ValueError):
        return None
    return _EXTENSIONS.get(codec, codec)


def decoded(
    read: Callable[[int], bytes], encoding: str | None = None, country: bytes | None = None
) -> Iterator[str]:
    """A stream's text, a block at a time. Bytes that the encoding lacks become U+FFFD.

    `country` is a hint to the library, as a top-level domain.
    """
    chunks = iter(lambda: read(_BLOCK_SIZE), b"")
    first = next(chunks, b"")
    is_marked, first = first.startswith(codecs.BOM_UTF8), first.removeprefix(codecs.BOM_UTF8)
    chunks = itertools.chain([first], chunks)
    wide = next((name for mark, name in _WIDE_MARKS.items() if first.startswith(mark)), None)
    if not is_marked and (codec := wide or encoding):
        yield from codecs.iterdecode(chunks, codec, "replace")
        return
    sign, declared = _SGF_OR_OTHER.search(first), None
    is_sgf = bool(sign and sign[1])
    for block in _whole_characters(chunks):
        parts = _by_declaration(block, (_sgf_roots if is_sgf else _headings)(block), declared)
        for part, declared in parts:
            if declared and not is_marked:
                yield part.decode(declared, "replace")
                continue
            runs = _by_utf_8(part, is_sgf, is_marked)
            others = b"\n".join(run for is_utf_8, run in runs if not is_utf_8)
            other = encoding or declared or _undeclared(others, country)
            yield "".join(
                run.decode("utf-8" if is_utf_8 else other, "replace") for is_utf_8, run in runs
            )


def _by_utf_8(raw: bytes, is_sgf: bool, is_marked: bool) -> list[tuple[bool, bytes]]:
    """The runs of games that are UTF-8, and of those that are not.

    In a file that `is_marked` as UTF-8, a game with both UTF-8 and bad bytes is taken as damaged.
    """
    if b"\x1b" not in raw and _is_utf_8(raw):
        return [(True, raw)]
    joints = dict(_sgf_roots(raw)) if is_sgf else map(re.Match.start, _JOINT.finditer(raw))
    marks = map(re.Match.start, re.finditer(codecs.BOM_UTF8, raw))
    cuts = sorted({0, *joints, *marks, len(raw)})
    games = (raw[start:end] for start, end in itertools.pairwise(cuts))

    def is_utf_8(game: bytes) -> bool:
        return _is_utf_8(game) or (is_marked and not game.decode("utf-8", "ignore").isascii())

    return [(verdict, b"".join(run)) for verdict, run in itertools.groupby(games, is_utf_8)]


def _is_utf_8(raw: bytes) -> bool:
    """An escape may shift to ISO-2022-JP, which is all ASCII bytes."""
    try:
        return not (raw.decode("utf-8").isascii() and b"\x1b" in raw)
    except UnicodeDecodeError:
        return False


def _undeclared(raw: bytes, country: bytes | None) -> str:
    """The library is not made to read the moves."""
    if not raw:
        return "ascii"
    lines = (line for line in raw.splitlines(True) if not line.isascii() or b"\x1b" in line)
    return codec_named(_detected(b"".join(lines), country)) or "ascii"


def _whole_characters(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The same bytes, cut at line ends if there are any and never inside a character."""
    held = b""
    for chunk in chunks:
        if len(held) + len(chunk) < _BLOCK_SIZE:
            held += chunk
            continue
        cut = chunk.rfind(b"\n") + 1
        if not cut:
            safe = _UP_TO_A_SAFE_CUT.match(chunk)
            cut = safe.end() if safe else 0 if len(held) < 16 * _BLOCK_SIZE else len(chunk)
        if cut:
            yield held + chunk[:cut]
            held = b""
        held += chunk[cut:]
    yield held


def _by_declaration(
    raw: bytes, declarations: Iterable[tuple[int, str | None]], declared: str | None
) -> Iterator[tuple[bytes, str | None]]:
    """Each game of a collection may have its own encoding, so cut wherever that changes."""
    start = 0
    for place, codec in declarations:
        if codec != declared:
            if place > start:
                yield raw[start:place].removesuffix(codecs.BOM_UTF8), declared
            start, declared = place, codec
    yield raw[start:], declared


def _headings(raw: bytes) -> Iterator[tuple[int, str | None]]:
    for match in _HEADING.finditer(raw):
        is_placed = raw[match.start() - 1 : match.start()] in (b"", b"\n", b"\r")
        if is_placed and (codec := _declared(match[1])):
            yield match.start(), codec


def _sgf_roots(raw: bytes) -> Iterable[tuple[int, str | None]]:
    """Where each game starts, and what it declares. A variation has none of a root's properties."""
    roots: dict[int, str | None] = {}
    root = before = 0
    for match in _OF_A_ROOT.finditer(raw):
        if (opening := raw.rfind(b"(;", before, match.start())) >= 0:
            root = opening
            lead = raw[max(root - 99, 0) : root].removesuffix(codecs.BOM_UTF8)
            if lead.rstrip()[-1:] in (b"", b")"):  # not in a comment
                roots[root] = None
        if match[1] and (codec := _declared(match[1])):
            roots[root] = codec
        before = match.end()
    return roots.items()


def _declared(name: bytes) -> str | None:
    codec = codec_named(name.decode())
    return codec if codec and _extends_ascii(codec) else None


def _extends_ascii(codec: str) -> bool:
    """A declaration that was found in ASCII cannot be true of any other."""
    return "escape" not in codec and b"(;A+B[]\\n".decode(codec, "replace") == "(;A+B[]\\n"
