"""A review's findings as JSON data, apart from the record. The journal and the web app store it."""

from dataclasses import asdict
from typing import Any

from plyforge.core.analysis import Line, Loss, Score
from plyforge.records import GameRecord
from plyforge.review.analysis import recorded_moves
from plyforge.review.model import Review
from plyforge.review.moves import MoveReview


def findings_of(review: Review) -> dict[str, Any]:
    judge = {"judge": review.judge, "noise": review.noise, "measured": review.measured}
    return {"unit": review.unit, **judge, "moves": [_finding(move) for move in review.moves]}


def _finding(move: MoveReview) -> dict[str, Any]:
    played = {"score": asdict(move.score), "reply": move.reply}
    best = {"best": asdict(move.best.score), "pv": move.best.pv}
    return played | best | ({"loss": asdict(move.loss)} if move.loss else {})


def review_from(record: GameRecord, findings: dict[str, Any]) -> Review:
    """The review again. The record's main line must begin with the moves that were reviewed.

    Raises ValueError if the findings are damaged, or if there are more of them than moves.
    """
    try:
        played = recorded_moves(record)[: len(findings["moves"])]
        moves = [
            MoveReview(
                **recorded._asdict(),
                score=Score(**found["score"]),
                reply=found["reply"],
                best=Line(found["pv"], Score(**found["best"])),
                unit=findings["unit"],
                noise=findings["noise"],
                loss=Loss(**found["loss"]) if "loss" in found else None,
            )
            for recorded, found in zip(played, findings["moves"], strict=True)
        ]
        return Review(record, findings["judge"], findings["unit"], moves, findings["measured"])
    except (LookupError, TypeError) as error:
        raise ValueError("these are not the findings of a review") from error
