"""States, moves and analysis as the page wants them. `static/types.js` has the same shapes."""

import base64
import re

from plyforge.core.analysis import Analysis, Line
from plyforge.core.game import SIDES, Game, Outcome, Side, State
from plyforge.diagrams import scenes
from plyforge.records import GameRecord, record_suffix
from plyforge.records.results import UNSTATED
from plyforge.records.writing import encoded
from plyforge.web.documents import Json
from plyforge.web.library import key_of, sides_of, title_of

_SHOWN_PLIES = 12


def side_name(game: Game, side: Side) -> str:
    return sides_of(game)[SIDES.index(side)]


def scene(state: State) -> Json:
    drawn, sides = scenes.scene(state), sides_of(state.game)
    if drawn["announcement"] and state.previous is not None:
        mover = side_name(state.game, state.previous.to_move)
        drawn["announcement"] = f"{mover}: {drawn['announcement'].partition(': ')[2]}"
    return drawn | {"sides": sides}


def game_json(game: Game) -> Json:
    key = key_of(game)
    return {"key": key, "title": title_of(key), "sides": sides_of(game)}


def move_row(before: State, move: str, number: int) -> Json:
    return {"move": move, "label": before.label(move), "side": before.to_move, "number": number}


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


def lossless_format(game: Game) -> str:
    """The game's usual format, except that shogi's holds no variations."""
    return "kifu" if game.origin.source == "shogi" else record_suffix(game)[1:]


def record_file(record: GameRecord, note: str = "") -> Json:
    format = lossless_format(record.game)
    return file(f"{file_stem(record)}{note}.{format}", b"".join(encoded([record], format)))


def file_stem(record: GameRecord) -> str:
    words = " ".join([record.game.name.removesuffix(".py"), *record.players])
    return "-".join(re.findall(r"\w+", words.lower()))[:80]


def file(name: str, contents: bytes) -> Json:
    """Something for the browser to save."""
    return {"name": name, "base64": base64.b64encode(contents).decode()}
