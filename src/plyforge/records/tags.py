"""The tags that mean the same in every format, and how each game spells their values."""

import dataclasses
from collections.abc import Mapping

from plyforge.core.game import Game, Outcome
from plyforge.records import dates, results
from plyforge.records.errors import excerpt

UNKNOWN = ("", "?", "*", "????.??.??")
_BLACK_OPENS = ("checkers", "shogi", "go")
_DATE_SEPARATORS = {"go": "-", "shogi": "/"}


def player_tags(game: Game) -> tuple[str, str]:
    """The tags that name the first side's player and the second's."""
    return ("Black", "White") if game.origin.source in _BLACK_OPENS else ("White", "Black")


def informative(game: Game, tags: Mapping[str, str]) -> dict[str, str]:
    """The tags that say something which the starting state does not."""
    implied = ("Komi", "Rules", "Handicap") if game.origin.source == "go" else ()
    return {k: text for k, text in tags.items() if text not in UNKNOWN and k not in implied}


def identifying_tags(tags: Mapping[str, str]) -> list[str]:
    """The result, event and date, where they are known: what tells a game from others in a list."""
    stated = (tags.get(name, "").strip("?.*") for name in ("Result", "Event", "Date"))
    return list(filter(None, stated))


def outcome_of(game: Game, tags: Mapping[str, str]) -> Outcome | None:
    read = results.go_outcome if game.origin.source == "go" else results.score_outcome
    outcome = read(tags.get("Result", ""))
    if outcome is None or tags.get("Termination", "") in UNKNOWN:
        return outcome
    return dataclasses.replace(outcome, reason=tags["Termination"])


def outcome_tags(game: Game, outcome: Outcome) -> dict[str, str]:
    is_go = game.origin.source == "go"
    tags = {"Result": results.go_result(outcome) if is_go else results.SCORES[outcome.winner]}
    implied = outcome_of(game, tags)
    if implied is None or implied.reason != outcome.reason:
        tags["Termination"] = outcome.reason
    return tags


def tidy(game: Game, tags: dict[str, str]) -> list[str]:
    """Put the result and the dates in the game's standard spelling. Returns what is in doubt."""
    doubts = []
    if (result := tags.get("Result")) is not None:
        if game.origin.source == "go":
            standard = results.standard_go_result(result)
        else:
            standard = results.standard_score(result, player_tags(game))
        if standard is None:
            doubts.append(f"the result {excerpt(result)} is not understood, and is kept as it is")
        tags["Result"] = standard or result
    for name in ("Date", "EndDate", "EventDate", "UTCDate"):
        try:
            if name in tags:
                separator = _DATE_SEPARATORS.get(game.origin.source, ".")
                tags[name] = dates.respelt(tags[name], separator)
        except dates.AmbiguousDateError:
            doubts.append(f"{name} {excerpt(tags[name])} could be day first or month first")
    return doubts
