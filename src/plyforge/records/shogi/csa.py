"""CSA, the format of computer shogi, in both directions. It has no variations."""

import logging
import re
from collections.abc import Iterator

from plyforge.core.game import SIDES, Game, Outcome, Side, State, other_side
from plyforge.errors import IllegalMoveError, PositionError, UnreadableMoveError
from plyforge.games.shogi.japanese import board_of, digits_of, owned, square_at
from plyforge.games.shogi.sfen import FILES, RANKS, START, ShogiMove, ShogiSetup
from plyforge.records import tags
from plyforge.records.errors import excerpt
from plyforge.records.model import ENDING, GameRecord, Node, has_variations, state_after
from plyforge.records.parsed import expected_game
from plyforge.records.shogi import diagram, endings, notes
from plyforge.records.shogi.parsed import ParsedShogiGame, comment_lines, ending_and_tags, one_line
from plyforge.records.text import TextStream
from plyforge.records.times import decimal, seconds_in

_log = logging.getLogger("plyforge")

SIGNATURE = re.compile(
    r"^[ \t]*(?:V[23](?:\.\d)?\s*$|N[+-]|\$[A-Z_]+:|PI(?:\d\d[A-Z]{2})*\s*(?:,|$)|P1[ +-][ *A-Z]"
    r"|P[+-]\d\d[A-Z]{2}|[+-]\d{4}[A-Z]{2})",
    re.MULTILINE,
)
_CODES = {"P": "FU", "L": "KY", "N": "KE", "S": "GI", "G": "KI", "B": "KA", "R": "HI", "K": "OU"}
_CODES |= {"+P": "TO", "+L": "NY", "+N": "NK", "+S": "NG", "+B": "UM", "+R": "RY"}
PIECES = {code: piece for piece, code in _CODES.items()}
_TURNS = {"+": "b", "-": "w"}
_TAG_NAMES = {
    "N+": "Black", "N-": "White", "$EVENT:": "Event", "$SITE:": "Site", "$OPENING:": "Opening",
    "$START_TIME:": "Date", "$END_TIME:": "EndDate", "$TIME_LIMIT:": "TimeLimit",
}  # fmt: skip
_FIRST_NUMBER = "MOVE_NUMBER"
_WORDS = {ending.csa: word for word, ending in reversed(endings.ENDINGS.items())}

_CODE = "|".join(PIECES)
_TAG = re.compile(r"(N[+-]|\$[^:]*:)(.*)")
_MOVE = re.compile(rf"([+-])(00|[1-9][1-9])([1-9][1-9])({_CODE})")
_CELL = re.compile(rf"([+-])({_CODE})|\*")
_PLACED = re.compile(rf"(00|[1-9][1-9])({_CODE}|AL)")
_VERSION = re.compile(r"V[0-9.]+")
_DECLARATION = re.compile(r"(CSA )?encoding=")
_VERSION_3_TAGS = {"TIME", "TIME+", "TIME-", "TIMET+", "TIMET-", "MAX_MOVES", "JISHOGI", "NOTE"}

# shogi-server, which runs floodgate, ends a game with `'summary:toryo:ann win:bo lose`.
_SUMMARY = re.compile(r"summary:(?P<kind>[^:]+):(?P<one>.*?) (?P<fate>win|lose|draw):")
_SERVER_REASONS = {
    "toryo": "resignation", "time up": "time", "abnormal": "forfeit", "kachi": "declaration",
    "sennichite": "repetition", "oute_sennichite": "perpetual-check", "max_moves": "move-limit",
    **dict.fromkeys(
        ("illegal move", "illegal kachi", "uchifuzume", "oute_kaihimore", "outori"), "illegal-move"
    ),
}  # fmt: skip


def parse(text: TextStream, wanted: Game | None, suffix: str) -> Iterator[ParsedShogiGame]:
    """A game is held until the next begins, since prose may follow its end."""
    parsed: _ParsedCsa | None = None
    is_open = False
    for number, line in text.lines():
        line = line.lstrip()
        may_begin = parsed is None or not is_open or (parsed.has_begun and line[:1] in "VNP")
        if may_begin and SIGNATURE.match(line):
            yield from [parsed] if parsed else []
            parsed, is_open = _ParsedCsa(number, text), True
        if line.rstrip() == "/":
            is_open = False
        elif parsed is not None and is_open and line:
            parsed.last_line = number
            parsed.feed(line, number)
        elif not _DECLARATION.match(line, 1):
            text.pass_over(number, line)
    yield from [parsed] if parsed else []


def is_ending(code: str) -> bool:
    return code.lstrip("+-") in _WORDS


def ending_meant(code: str, to_move: Side) -> str:
    """The word in `endings.ENDINGS` for CSA's, in which a sign names the side that fouled."""
    if code == _sign(to_move) + "ILLEGAL_ACTION":
        return _WORDS["ILLEGAL_MOVE"]
    return _WORDS.get(code.lstrip("+-"), code)


class _ParsedCsa(ParsedShogiGame):
    is_japanese = False

    def __init__(self, line: int, text: TextStream) -> None:
        super().__init__(line)
        self._pass_over = text.pass_over
        self.has_begun = False
        self._placings: list[str] = []
        self._turn: str | None = None
        self._summary_outcome: Outcome | None = None

    def feed(self, line: str, number: int) -> None:
        """Commas separate statements, but not in a name or a comment."""
        if tag := _TAG.match(line):
            self.set_tag(_TAG_NAMES.get(tag[1], tag[1][1:-1]), tag[2].strip(), number)
            return
        statements, is_remarked, remark = line.partition("'")
        for statement in filter(None, map(str.strip, statements.split(","))):
            self._take_statement(statement, number)
        if not is_remarked or notes.take_note(self.last, remark):
            return
        if summary := _SUMMARY.match(remark):
            self._take_summary(summary)
        # Only `'*` is meant for readers, but older programs comment on moves without the star.
        if remark.startswith("*"):
            self.add_comment_line(remark[1:])
        elif _DECLARATION.match(remark):
            pass
        elif self.last is not self.root:
            self.add_comment_line(remark)
        else:
            self._pass_over(number, remark)

    def _take_statement(self, text: str, line: int) -> None:
        has_ended = endings.word_of(self.last) is not None
        if text in _TURNS and not self.has_begun:
            self._turn, self.has_begun = text, True
        elif text[0] == "P" and not self.has_begun:
            self._placings.append(text)
        elif text[0] == "T" and seconds_in(text[1:]) is not None:
            self.last.spent = seconds_in(text[1:])
        elif text[0] in _TURNS and not has_ended:
            self._turn, self.has_begun = self._turn or text[0], True
            self.add_move(text, line)
        elif text[0] == "%" and is_ending(text[1:]) and not has_ended:
            self.has_begun = True
            self.add_ending(text[1:], line)
        elif not _VERSION.fullmatch(text):
            why = "follows the end of the game" if has_ended else "is not understood"
            self.warn(line, f"{excerpt(text)} is left out: it {why}")

    def setup(self) -> ShogiSetup:
        setup = ShogiSetup() if self._placings else ShogiSetup.from_sfen(START)
        rows = sorted(placing[1] for placing in self._placings if placing[1:2].isdigit())
        if rows and rows != list(FILES):
            raise PositionError(f"the board has ranks {', '.join(rows[:20])}, not 1 to 9")
        for placing in self._placings:
            _place(setup, placing)
        setup.turn = "w" if self._turn == "-" else "b"
        if re.fullmatch("[0-9]{1,6}", self.tags.get(_FIRST_NUMBER, "")):
            setup.number = int(self.tags.pop(_FIRST_NUMBER))
        return setup

    def usi(self, state: State, text: str) -> str:
        parts = _MOVE.fullmatch(text)
        if parts is None:
            raise UnreadableMoveError("a move is written like +7776FU")
        setup, target, piece = board_of(state), square_at(*parts[3]), PIECES[parts[4]]
        if _TURNS[parts[1]] != setup.turn:
            raise IllegalMoveError("it is the other side's turn")
        if parts[2] == "00":
            return ShogiMove(None, target, drop=piece).usi
        origin, after = square_at(*parts[2]), owned(piece, setup.turn)
        if setup.board.get(origin) not in (after, after.lstrip("+")):
            raise IllegalMoveError(f"the mover has no {parts[4]} on {parts[2]}")
        return ShogiMove(origin, target, setup.board[origin] != after).usi

    def resolve(self, wanted: Game | None) -> State:
        if self._summary_outcome is not None:
            self.tags |= tags.outcome_tags(expected_game("shogi", wanted), self._summary_outcome)
            if endings.word_of(self.last) is None:
                self.add_ending("", self.last_line)
        return super().resolve(wanted)

    def resolve_ending(self, node: Node, to_move: Side) -> str:
        """The server writes %TORYO whoever's connection broke, so its summary decides."""
        if self._summary_outcome is not None:
            return endings.word_for(self._summary_outcome, to_move)
        return ending_meant(str(endings.word_of(node)), to_move)

    def _take_summary(self, parts: re.Match[str]) -> None:
        names = self.tags.get("Black"), self.tags.get("White")
        is_swapped = parts["one"] != names[0] and parts["one"] == names[1]
        winner = None if parts["fate"] == "draw" else SIDES[(parts["fate"] == "lose") != is_swapped]
        self._summary_outcome = Outcome(winner, _SERVER_REASONS.get(parts["kind"], parts["kind"]))


def _place(setup: ShogiSetup, statement: str) -> None:
    kind, rest = statement[1:2], statement[2:]
    if kind and kind in FILES:
        cells = _CELL.findall(rest)
        if len(cells) != len(FILES) or _CELL.sub("", rest).strip():
            raise PositionError(f"{excerpt(statement)} is not a rank of nine squares")
        for file, (sign, code) in zip(reversed(FILES), cells, strict=True):
            if code:
                setup.board[square_at(file, kind)] = owned(PIECES[code], _TURNS[sign])
        return
    if kind not in ("I", "+", "-") or _PLACED.sub("", rest).strip():
        raise PositionError(f"{excerpt(statement)} is not a placing of pieces")
    if kind == "I":
        setup.board |= ShogiSetup.from_sfen(START).board
    for digits, code in _PLACED.findall(rest):
        _place_piece(setup, kind, digits, code)


def _place_piece(setup: ShogiSetup, kind: str, digits: str, code: str) -> None:
    if kind == "I":
        if digits == "00" or setup.board.pop(square_at(*digits), "").upper() != PIECES.get(code):
            raise PositionError(f"there is no {code} on {digits} to take off")
    elif digits != "00" and code != "AL":
        setup.board[square_at(*digits)] = owned(PIECES[code], _TURNS[kind])
    elif code == "AL" or PIECES[code] in diagram.FULL_SET:
        added = diagram.unused_pieces(setup) if code == "AL" else {PIECES[code]: 1}
        for piece, count in added.items():
            held = owned(piece, _TURNS[kind])
            setup.hands[held] = setup.hands.get(held, 0) + count
    else:
        raise PositionError(f"{code} cannot be in hand")


def _sign(side: Side) -> str:
    return "+" if side == "first" else "-"


def write(record: GameRecord) -> str:
    if has_variations(record):
        _log.warning(record.place.say("CSA cannot hold variations, so they are left out"))
    ending, stated = ending_and_tags(record)
    state, nodes = record.start.play_on(), record.root.main_line() + ending
    # More programs read version 2.2, so 3.0 is only for what the older cannot say.
    is_version_3 = bool(_VERSION_3_TAGS & stated.keys()) or endings.word_of(nodes[-1]) == "最大手数"
    lines = ["'CSA encoding=UTF-8", "V3.0" if is_version_3 else "V2.2"]
    lines += [*_header(stated, board_of(state)), _sign(state.to_move), *_remarks(record.root, None)]
    for node in nodes:
        spent = node.spent if node.spent is None or is_version_3 else int(node.spent)
        lines += [_statement(state, node), *([] if spent is None else [f"T{decimal(spent)}"])]
        lines += _remarks(node, spent)
        state = state_after(state, node)
    return "\n".join(lines) + "\n"


def _header(stated: dict[str, str], setup: ShogiSetup) -> Iterator[str]:
    heads = {tag: head for head, tag in _TAG_NAMES.items()}
    stated = {tag: stated[tag] for tag in ("Black", "White") if tag in stated} | stated
    stated |= {_FIRST_NUMBER: str(setup.number)} if setup.number > 1 else {}
    for tag, text in stated.items():
        yield heads.get(tag, f"${one_line(tag).replace(':', '_')}:") + one_line(text)
    for number, rank in enumerate(RANKS, 1):
        pieces = (setup.board.get(file + rank) for file in reversed(FILES))
        cells = (" * " if p is None else "+-"[p.islower()] + _CODES[p.upper()] for p in pieces)
        yield f"P{number}{''.join(cells)}"
    for sign, turn in _TURNS.items():
        held = (f"00{_CODES[p]}" * setup.hands.get(owned(p, turn), 0) for p in diagram.FULL_SET)
        if hand := "".join(held):
            yield f"P{sign}{hand}"


def _statement(state: State, node: Node) -> str:
    if word := endings.word_of(node):
        code = endings.ENDINGS[word].csa
        return "%" + _sign(other_side(state.to_move)) * (code == "ILLEGAL_ACTION") + code
    move = ShogiMove.from_usi(state.read_move(node.move or ""))
    piece = move.drop or "+" * move.promotes + board_of(state).board[str(move.origin)].upper()
    origin = digits_of(move.origin) if move.origin else "00"
    return _sign(state.to_move) + origin + digits_of(move.target) + _CODES[piece]


def _remarks(node: Node, spent_stated: float | None) -> list[str]:
    word = endings.word_of(node)
    others = {
        notes.BOOKMARK: "\n".join((node.extras or {}).get(notes.BOOKMARK, ())),
        ENDING: word if word and _WORDS[endings.ENDINGS[word].csa] != word else "",
    }
    lines = [f"'*{line}" for line in comment_lines(node)]
    return notes.note_line("'", node, spent_stated, **others) + lines
