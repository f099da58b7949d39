"""States, moves and analysis as the page wants them. `static/types.js` has the same shapes."""

import base64
import logging
import re
from collections.abc import Iterable, Sequence

from pydantic import ValidationError

from plyforge.core.analysis import Analysis, Line
from plyforge.core.appearance import BLACK, BLUE, RED, WHITE, YELLOW
from plyforge.core.dice import roller
from plyforge.core.game import SIDES, UNSURE_COUNT, Game, Outcome, Side, State, other_side
from plyforge.diagrams import scenes
from plyforge.errors import PlayerFault, PlyforgeError
from plyforge.records import GameRecord
from plyforge.records.formats import format_named, lossless_format
from plyforge.records.numbering import MoveNumber
from plyforge.records.results import UNSTATED
from plyforge.records.writing import encoded
from plyforge.web.documents import Json

_log = logging.getLogger("plyforge")
_SHOWN_PLIES = 12
_COLOURS = {"black": BLACK, "white": WHITE, "red": RED, "yellow": YELLOW, "blue": BLUE}
# Any other reason is shown as its own words. A game may have more in its `Appearance`.
_ENDINGS = {
    UNSTATED: "",
    "win": "",
    "draw": "",
    "resignation": "{loser} resigned",
    "time": "{loser} ran out of time",
    "forfeit": "{loser} forfeited",
    "illegal-move": "{loser} made an illegal move",
    "crash": "{loser}'s program crashed",
    "memory": "{loser}'s program used too much memory",
    "flood": "{loser}'s program wrote too much",
    "protocol": "{loser}'s program gave a bad answer",
    "no-moves": "no move is left",
    "board-full": "the board is full",
    "no-progress": "neither side was making progress",
    "repetition": "the position was repeated",
    "illegal-repetition": "{loser} repeated the position",
    "declaration": "{winner} declared a win",
    "agreement": "both players agreed",
    "adjudication": "the referee ended the game",
    "move-limit": "the game reached its limit of moves",
    "score": "by the count",
    "dead-stones-agreed": "by the count",
    "all-stones-alive": "by the count, with every stone alive",
    UNSURE_COUNT: "by a count that is not sure",
}
_DRAWN_ON_TIME = "time ran out, but the other side could not have won"


def _side_names(game: Game) -> tuple[str, str]:
    return game.description.appearance.side_names or game.sides


def side_name(game: Game, side: Side) -> str:
    return _side_names(game)[SIDES.index(side)]


def _side_colours(game: Game) -> Sequence[str]:
    """Sides that are both named for colours have those."""
    named = [_COLOURS[name] for name in map(str.lower, _side_names(game)) if name in _COLOURS]
    return named if len(named) == len(SIDES) else game.description.appearance.side_colours


def scene(state: State) -> Json:
    return scenes.scene(state, _side_names(state.game))


def game_json(game: Game) -> Json:
    """The game's description. It is all that the page knows of any game."""
    description = game.description
    return {
        "key": game.name,
        "title": description.title,
        "sides": _side_names(game),
        "colours": _side_colours(game),
        "scoreUnit": description.score_unit,
        "pieceValues": dict(description.piece_values),
        "hasChance": game.has_chance,
        "hasLifeAndDeath": description.solve_life is not None,
    }


def summary(game: Game, names: Iterable[str], rows: Iterable[Json], ending: Outcome | None) -> Json:
    """A row of the home page, which is stored with its game or study. `rows` are `move_row`s."""
    return {
        "game": {"key": game.name, "title": game.description.title, "sides": _side_names(game)},
        "names": [name[:80] for name in names],
        "plies": sum(row["side"] is not None for row in rows),
        "outcome": outcome(game, ending),
    }


def move_row(before: State, move: str, number: MoveNumber) -> Json:
    """A roll has no side and no number."""
    if before.is_chance:
        return {"move": move, "label": before.label(move), "side": None, "roller": roller(before)}
    return {
        "move": move,
        "label": before.label(move),
        "side": before.to_move,
        "number": number.number,
        "isReply": number.is_reply,
    }


def outcome(game: Game, ending: Outcome | None) -> Json | None:
    if ending is None:
        return None
    margin = f" by {ending.margin:g}" if ending.margin else ""
    headline = f"{side_name(game, ending.winner)} wins{margin}" if ending.winner else "Draw"
    return {"winner": ending.winner, "text": headline, "reason": reason_in_words(game, ending)}


def reason_in_words(game: Game, ending: Outcome) -> str:
    if ending.reason == "time" and ending.winner is None:
        return _DRAWN_ON_TIME
    words = {**_ENDINGS, **game.description.appearance.reasons}.get(ending.reason)
    if words is None:
        return ending.reason.replace("-", " ")
    if ending.winner is None:
        return words.format(winner="a player", loser="a player")
    loser = other_side(ending.winner)
    return words.format(winner=side_name(game, ending.winner), loser=side_name(game, loser))


def line(state: State, found: Line) -> Json:
    pv = found.pv[:_SHOWN_PLIES]
    return found.to_json() | {"pv": pv, "labels": state.labels(pv), "visits": found.visits}


def analysis(state: State, found: Analysis) -> Json:
    optional = ("policy", "ownership", "dead", "ladders", "network")
    return {
        "lines": [line(state, each) for each in found.lines],
        "depth": found.depth,
        "nodes": found.nodes,
        **{name: value for name in optional if (value := getattr(found, name))},
    }


def record_file(record: GameRecord, format: str | None = None) -> Json:
    format = format_named(format or lossless_format(record.game))
    return file(f"{file_stem(record)}.{format}", b"".join(encoded([record], format)))


def file_stem(record: GameRecord) -> str:
    words = " ".join([record.game.name.removesuffix(".py"), *record.players])
    return "-".join(re.findall(r"\w+", words.lower()))[:80]


def file(name: str, contents: bytes) -> Json:
    """Something for the browser to save."""
    return {"name": name, "base64": base64.b64encode(contents).decode()}


def error_message(error: Exception) -> str:
    """What to tell the visitor. What may quote a command or a traceback goes only to the log."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"bad request: {'.'.join(map(str, first['loc']))[:80]}: {first['msg'].lower()}"
    if isinstance(error, PlayerFault):
        _log.warning("%s", error)
        return f"the player failed ({error.reason}); the server's log says more"
    if isinstance(error, PlyforgeError):
        return re.sub(r"^bad \S+ position", "bad position", str(error))  # a key is not a title
    _log.error("A request failed.", exc_info=error)
    return "the server failed; its log says why"
