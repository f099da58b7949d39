"""PDN for English checkers. PDN also holds other games of draughts, which are refused by name."""

import re
from functools import partial

from plyforge.core.game import Game, State
from plyforge.errors import AmbiguousMoveError, MoveError
from plyforge.records.errors import RecordError, excerpt
from plyforge.records.model import Node
from plyforge.records.parsed import ParsedGame, expected_game, replay
from plyforge.records.pgn import syntax
from plyforge.records.pgn.dialect import PgnDialect, SetupTags

NAMES = ("checkers", "english", "american", "english draughts")
_TOKENS = syntax.token_pattern(
    skipped="|,",
    result=rf"(?<![0-9])(?:{syntax.RESULTS}|2-0|0-2|1-1|0-0)",
    glyph=syntax.SYMBOLS + r"|\*",
    move=rf"[0-9]++(?: ?[-–xX×:] ?[0-9]++)++|(?![A-Za-z]{{3}}){syntax.SAN_LETTER}++",
    # Archives have remarks with no braces. No move of checkers could be taken for one.
    prose=r"[A-Za-z]{3}[^0-9{}()\[\];$*]*+",
)
_PLIES_AHEAD = 100

_ENGLISH = "21"
_GAME_TYPES = {
    "20": "International", "22": "Italian", "23": "Pool", "24": "Spanish", "25": "Russian",
    "26": "Brazilian", "27": "Canadian", "28": "Portuguese", "29": "Czech", "30": "Turkish",
    "31": "Thai", "40": "Frisian", "41": "Spantsiretti",
}  # fmt: skip
_INTERNATIONAL, _CANADIAN = "International draughts, on 10x10", "Canadian draughts, on 12x12"
_ALGEBRAIC = "Russian, Brazilian or another draughts in algebraic notation"
# No game of English checkers or of chess can open with one of these moves.
_OPENINGS = {
    re.compile(r"3[1-5] ?- ?(2[6-9]|30)"): _INTERNATIONAL,
    re.compile(r"4[3-8] ?- ?(3[7-9]|4[0-2])"): _CANADIAN,
    re.compile(r"2[1-4] ?- ?(1[7-9]|20)"): "Italian, Spanish or another draughts that White opens",
    re.compile(r"[aceg]3?-?[bdfh]4|[bdfh]6?-?[aceg]5"): _ALGEBRAIC,
}
_POSITIONS = {
    re.compile(r"[WB]:.*[a-h][1-8]"): _ALGEBRAIC,
    re.compile(r"[WB]:.*\b[WBK]*(5[1-9]|6\d|7[0-2])\b"): _CANADIAN,
    re.compile(r"[WB]:.*\b[WBK]*(3[3-9]|4\d|50)\b"): _INTERNATIONAL,
}


class CheckersDialect(PgnDialect):
    tokens = _TOKENS
    quotes_moves = False
    renumbers_replies = False  # or pydraughts loses its place

    def resolve(self, parsed: ParsedGame, wanted: Game | None, setup: SetupTags) -> State:
        game = expected_game("checkers", wanted)
        start = game.start() if setup.fen is None else game.position(setup.fen)
        replay(parsed, start, partial(_play_move, parsed))
        return start

    def game_tags(self, start: State) -> dict[str, str]:
        return {"GameType": _ENGLISH}


def refuse_other_draughts(game_type: str, fen: str | None, first_move: str) -> None:
    """With no GameType, the start or the first move may still show another game."""
    kind = game_type.partition(",")[0].strip()
    if kind in _GAME_TYPES:
        raise _refusal(f"it is {_GAME_TYPES[kind]} draughts (GameType {kind!r})")
    if kind not in ("", _ENGLISH):
        raise _refusal(f"its GameType is {excerpt(kind)}")
    if fen is None:
        shown = (name for move, name in _OPENINGS.items() if move.fullmatch(first_move))
    else:
        shown = (name for position, name in _POSITIONS.items() if position.match(fen))
    if not kind and (name := next(shown, None)):
        raise _refusal(f"{excerpt(fen or first_move)} shows it to be {name}")


def _refusal(cause: str) -> RecordError:
    return RecordError(f"{cause}; only English checkers, GameType {_ENGLISH}, is read")


def _play_move(parsed: ParsedGame, state: State, node: Node) -> State:
    """A jump that is given by its two ends may fit several paths.

    It is taken, with a warning, if the moves after it fit just one of them.
    """
    try:
        return _played(state, node)
    except AmbiguousMoveError:
        ends = _ends(node.move or "")
        paths = [state.play(move) for move in state.legal_moves() if _ends(move) == ends]
        reaches = [_legal_plies_after(after, node) for after in paths]
        if reaches.count(max(reaches)) > 1:
            raise
    after = paths[reaches.index(max(reaches))]
    message = f"{node.move} is ambiguous, and is read as {after.last_move} to fit what follows"
    parsed.warn(node.line, message)
    return after


def _played(state: State, node: Node) -> State:
    """The first programs to write PDN could leave out the sign: `1115`."""
    move = node.move or ""
    return state.play(f"{move[:2]}-{move[2:]}" if len(move) == 4 and move.isdigit() else move)


def _ends(move: str) -> tuple[int, int]:
    squares = re.findall("[0-9]+", move)
    return (int(squares[0]), int(squares[-1])) if len(squares) > 1 else divmod(int(move), 100)


def _legal_plies_after(state: State, node: Node) -> int:
    plies = 0
    while node.children and plies < _PLIES_AHEAD:
        node = node.children[0]
        try:
            state = _played(state, node)
        except MoveError:
            break
        plies += 1
    return plies
