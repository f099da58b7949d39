"""PGN for chess. Only a whole game shows the language of its moves, and whether it is Chess960."""

import re
from contextlib import suppress
from functools import lru_cache, partial

from plyforge.core.game import Game, State
from plyforge.errors import MoveError, PositionError
from plyforge.games import catalog
from plyforge.games.chess import chess960
from plyforge.games.chess.languages import in_english
from plyforge.records.model import Node
from plyforge.records.parsed import ParsedGame, expected_game, replay
from plyforge.records.pgn import chess_replay, syntax
from plyforge.records.pgn.dialect import PgnDialect, SetupTags

_WORDS = r"\(e\.? ?p\.?\)|(?:e\.? ?p|dbl|dis|ch(?:eck)?|(?:check)?mate)\b\.?"
_TOKENS = syntax.token_pattern(
    skipped=rf"|[#,†‡≠\u200b]|\+(?!/?[-−=])|\(=\)|{_WORDS}|[1-9][0-9]*+(?! ?[-–—−‐‑:/])",
    result=syntax.RESULTS,
    glyph=syntax.SYMBOLS + r"|T?N(?!\S)",
    move=rf"{syntax.SAN_LETTER}++(?:=[^\W\d_]|\([A-ZА-Я]\))?",
)
_CHESS960_NAMES = re.compile(
    r"(chess|schach)?960|fischer+andom(chess)?|frc|wildfr|freestyle(chess)?"
)


@lru_cache(maxsize=64)
def names_chess960(variant: str) -> bool:
    return bool(_CHESS960_NAMES.fullmatch(re.sub(r"[\W_]", "", variant.lower())))


class ChessDialect(PgnDialect):
    tokens = _TOKENS
    quotes_moves = False
    required_tags = syntax.SEVEN_TAG_ROSTER

    def resolve(self, parsed: ParsedGame, wanted: Game | None, setup: SetupTags) -> State:
        game = expected_game("chess", wanted)
        nodes, depths = _in_order(parsed.root)
        texts = [node.move or "" for node in nodes]
        if names_chess960(setup.variant):
            start = chess960.read_fen(game, setup.fen or "startpos")
        elif setup.fen is None:
            start = game.start()
        else:
            start = _better_start(game, setup.fen, depths, texts)
        if wanted is None and start.is_variant():
            start = catalog.game("chess", chess960=True).position(start.position)
        _, texts = in_english(texts, partial(_playable_moves, start, depths))
        printed = chess_replay.printed(start, depths, texts)
        for node, move in zip(nodes, printed or texts, strict=True):
            node.move = move
        if printed is None:
            replay(parsed, start)
        return start

    def game_tags(self, start: State) -> dict[str, str]:
        if not start.is_variant():
            return {}
        return {"Variant": "Chess960", "SetUp": "1", "FEN": start.position}


def _better_start(game: Game, fen: str, depths: list[int], texts: list[str]) -> State:
    """A FEN that does not show Chess960 is read as it if the game then castles, and goes on."""
    start = game.position(fen)
    if not any(text.startswith(("O", "0-")) for text in texts):
        return start
    starts = [start]
    with suppress(PositionError):
        starts.append(chess960.read_fen(game, fen))

    def reach(candidate: State) -> int:
        follow = partial(_playable_moves, candidate, depths)
        return len(follow(in_english(texts, follow)[1]))

    return max(starts, key=reach)


def _in_order(root: Node) -> tuple[list[Node], list[int]]:
    """The nodes below the root as `Node.walk` has them, and how many moves come before each."""
    nodes, depths = [], []
    waiting = [(child, 0) for child in reversed(root.children)]
    while waiting:
        node, depth = waiting.pop()
        while True:
            nodes.append(node)
            depths.append(depth)
            depth += 1
            if len(node.children) != 1:
                break
            node = node.children[0]
        waiting += [(child, depth) for child in reversed(node.children)]
    return nodes, depths


def _playable_moves(start: State, depths: list[int], texts: list[str]) -> list[str]:
    """The printed form of each move that can be played. A bad one ends only its own line."""
    if (printed := chess_replay.printed(start, depths, texts)) is not None:
        return printed
    line, played = [start.play_on()], []
    for depth, text in zip(depths, texts, strict=True):
        if depth < len(line):
            del line[depth + 1 :]
            with suppress(MoveError):
                line.append(line[depth].play(text))
                played.append(str(line[-1].last_move))
    return played
