"""The tags that mean the same in every format, and how each format spells their values."""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

from plyforge.core.game import Game, Outcome
from plyforge.records import results, times
from plyforge.records.errors import excerpt

UNKNOWN = ("", "?", "*", "????.??.??")


class _TagStyle(NamedTuple):
    """`implied` are the tags that repeat what the starting state says."""

    players: tuple[str, str] = ("Black", "White")
    date_separator: str = "."
    has_sgf_results: bool = False
    implied: tuple[str, ...] = ()


_STYLES = {
    "pgn": _TagStyle(players=("White", "Black")),
    "pdn": _TagStyle(),
    "sgf": _TagStyle(
        date_separator="-", has_sgf_results=True, implied=("Komi", "Rules", "Handicap")
    ),
    "csa": _TagStyle(date_separator="/"),
}


def _style(game: Game) -> _TagStyle:
    return _STYLES[game.description.record_format or "pgn"]


def player_tags(game: Game) -> tuple[str, str]:
    """The tags that name the first side's player and the second's."""
    return _style(game).players


def informative(game: Game, tags: Mapping[str, str]) -> dict[str, str]:
    """The tags that say something which the starting state does not."""
    implied = _style(game).implied
    return {k: text for k, text in tags.items() if text not in UNKNOWN and k not in implied}


def identifying_tags(tags: Mapping[str, str]) -> list[str]:
    """The result, event and date, where they are known: what tells a game from others in a list."""
    stated = (tags.get(name, "").strip("?.*") for name in ("Result", "Event", "Date"))
    return list(filter(None, stated))


def outcome_of(game: Game, tags: Mapping[str, str]) -> Outcome | None:
    read = results.sgf_outcome if _style(game).has_sgf_results else results.score_outcome
    outcome = read(tags.get("Result", ""))
    if outcome is None or tags.get("Termination", "") in UNKNOWN:
        return outcome
    return dataclasses.replace(outcome, reason=tags["Termination"])


def outcome_tags(game: Game, outcome: Outcome) -> dict[str, str]:
    is_sgf = _style(game).has_sgf_results
    tags = {"Result": results.sgf_result(outcome) if is_sgf else results.SCORES[outcome.winner]}
    implied = outcome_of(game, tags)
    if implied is None or implied.reason != outcome.reason:
        tags["Termination"] = outcome.reason
    return tags


def standardize(game: Game, tags: dict[str, str]) -> list[str]:
    """Put the result and the dates in the game's standard spelling. Returns any warnings."""
    style, warnings = _style(game), []
    if (result := tags.get("Result")) is not None:
        if style.has_sgf_results:
            standard = results.standard_sgf_result(result)
        else:
            standard = results.standard_score(result, style.players)
        if standard is None:
            warnings.append(f"the result {excerpt(result)} is not understood, and is kept as it is")
        tags["Result"] = standard or result
    for name in ("Date", "EndDate", "EventDate", "UTCDate"):
        try:
            if name in tags:
                tags[name] = times.standard_date(tags[name], style.date_separator)
        except times.AmbiguousDateError:
            warnings.append(f"{name} {excerpt(tags[name])} could be day first or month first")
    return warnings
