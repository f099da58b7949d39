"""States, moves and analysis as the page wants them. `static/types.js` has the same shapes."""

import base64
import logging
import re
from collections.abc import Iterable

from pydantic import ValidationError

from plyforge.core.analysis import Analysis, Line
from plyforge.core.game import SIDES, Game, Outcome, Side, State
from plyforge.diagrams import scenes
from plyforge.errors import PlayerFault, PlyforgeError
from plyforge.records import GameRecord
from plyforge.records.formats import lossless_format
from plyforge.records.numbering import MoveNumber
from plyforge.records.results import UNSTATED
from plyforge.records.writing import encoded
from plyforge.web.documents import Json

_log = logging.getLogger("plyforge")
_SHOWN_PLIES = 12


def _side_names(game: Game) -> tuple[str, str]:
    return game.description.appearance.side_names or game.sides


def side_name(game: Game, side: Side) -> str:
    return _side_names(game)[SIDES.index(side)]


def scene(state: State) -> Json:
    drawn, sides = scenes.scene(state), _side_names(state.game)
    if drawn["announcement"] and state.previous is not None:
        mover = side_name(state.game, state.previous.to_move)
        drawn["announcement"] = f"{mover}: {drawn['announcement'].partition(': ')[2]}"
    return drawn | {"sides": sides}


def game_json(game: Game) -> Json:
    """The game's description. It is all that the page knows of any game."""
    description = game.description
    return {
        "key": game.name,
        "title": description.title,
        "sides": _side_names(game),
        "colours": description.appearance.side_colours,
        "scoreUnit": description.score_unit,
        "pieceValues": dict(description.appearance.piece_values),
    }


def summary(game: Game, names: Iterable[str], plies: int, ending: Outcome | None) -> Json:
    """A row of the home page, which is stored with its game or study."""
    return {
        "game": {"key": game.name, "title": game.description.title, "sides": _side_names(game)},
        "names": [name[:80] for name in names],
        "plies": plies,
        "outcome": outcome(game, ending),
    }


def move_row(before: State, move: str, number: MoveNumber) -> Json:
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
    reason = "" if ending.reason == UNSTATED else ending.reason.replace("-", " ")
    return {"winner": ending.winner, "text": headline, "reason": reason}


def line(state: State, found: Line) -> Json:
    pv = found.pv[:_SHOWN_PLIES]
    return found.to_json() | {"pv": pv, "labels": state.labels(pv), "visits": found.visits}


def analysis(state: State, found: Analysis) -> Json:
    overlays = ("policy", "ownership", "dead", "ladders")
    return {
        "lines": [line(state, each) for each in found.lines],
        "depth": found.depth,
        "nodes": found.nodes,
        **{name: value for name in overlays if (value := getattr(found, name))},
    }


def record_file(record: GameRecord, note: str = "") -> Json:
    format = lossless_format(record.game)
    return file(f"{file_stem(record)}{note}.{format}", b"".join(encoded([record], format)))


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
        return str(error)
    _log.error("A request failed.", exc_info=error)
    return "the server failed; its log says why"
