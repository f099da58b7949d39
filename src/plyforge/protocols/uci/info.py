"""The `info` lines that report on a search, read and written."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from plyforge.core.analysis import Analysis, Result, Score
from plyforge.protocols.server import has_opinion
from plyforge.protocols.uci.chess import per_mille
from plyforge.protocols.uci.dialect import Dialect

# A lead of this many centipawns is worth tanh(1), where only one of the two is known.
_CENTIPAWN_SCALE = 400
_LARGEST_FORECAST = 10_000
_WIN_OF_UNKNOWN_LENGTH = 20_000

_COUNT = re.compile(r"\b(depth|seldepth|nodes|hashfull|multipv) (\d{1,19})\b")
_SCORE = re.compile(r"\bscore (?:cp ([+-]?\d{1,19})|mate ([+-]?)(\d{0,9}))(?= |$)")


@dataclass(frozen=True)
class Info:
    counts: dict[str, int]  # those given of depth, seldepth, nodes, hashfull and multipv
    score: Score | None
    pv: list[str]


def read_info(line: str, dialect: Dialect) -> Info:
    fields = " ".join(line.split()).partition(" string")[0]
    counts = {name: int(number) for name, number in _COUNT.findall(fields)}
    return Info(counts, _read_score(fields, dialect), fields.partition(" pv ")[2].split())


def _read_score(fields: str, dialect: Dialect) -> Score | None:
    found = _SCORE.search(fields)
    if found is None or not any(found.groups()):
        return None
    centipawns, sign, digits = found.groups()
    if centipawns is not None:
        return Score(math.tanh(int(centipawns) / _CENTIPAWN_SCALE), int(centipawns) / 100)
    # The sign is read as text: `-0`, `-` and `0` all say that the side to move is mated.
    wins = sign == "+" or (sign == "" and int(digits) > 0)
    result: Result = "win" if wins else "loss"
    if ("upperbound" if wins else "lowerbound") in fields:
        return Score(1.0 if wins else -1.0)
    if not digits:
        return Score.proof(result)
    plies = int(digits) if dialect.is_usi else max(2 * int(digits) - wins, 0)
    # Engines prune, so they may miss a quicker mate, unless no side has a move to make it in.
    return Score.proof(result, plies, within=plies > 2)


def score_text(score: Score, dialect: Dialect) -> str:
    if score.result is None:
        return f"cp {_centipawns(score)}"
    if score.result == "draw":
        return "cp 0"
    sign = "-" if score.result == "loss" else ""
    if score.plies is None:
        return f"mate {sign or '+'}" if dialect.is_usi else f"cp {sign}{_WIN_OF_UNKNOWN_LENGTH}"
    bound = "" if not score.within else " upperbound" if sign else " lowerbound"
    if dialect.is_usi:
        return f"mate {sign}{score.plies}{bound}"
    return f"mate {sign if score.plies else ''}{(score.plies + 1) // 2}{bound}"


def _centipawns(score: Score) -> int:
    if score.points is None:
        return round(_CENTIPAWN_SCALE * math.atanh(max(min(score.value, 0.9999), -0.9999)))
    return max(min(round(100 * score.points), _LARGEST_FORECAST), -_LARGEST_FORECAST)


def info_lines(analysis: Analysis, dialect: Dialect, phase: float | None = None) -> Iterator[str]:
    """With the `phase` of a chess position, each score has its `wdl`.

    En Croissant passes over a bound, so in UCI the same mate comes first with no length.
    """
    if not has_opinion(analysis):
        return
    effort = _effort(analysis)
    for rank, line in enumerate(analysis.lines, 1):
        score = line.score
        wdl = "" if phase is None else " wdl {} {} {}".format(*per_mille(score, phase))
        is_repeated = score.within and not dialect.is_usi
        for shown in [replace(score, plies=None), score] if is_repeated else [score]:
            yield (
                f"info depth {analysis.depth} multipv {rank} score {score_text(shown, dialect)}"
                f"{wdl} {effort} pv {' '.join(line.pv)}"
            )


def _effort(analysis: Analysis) -> str:
    figures = {
        "seldepth": analysis.seldepth,
        "nodes": analysis.nodes,
        "time": round(1000 * analysis.seconds),
        "nps": round(analysis.nodes / analysis.seconds) if analysis.seconds > 0 else None,
        "hashfull": analysis.hashfull,
        "tbhits": analysis.table_hits or None,
    }
    return " ".join(f"{name} {figure}" for name, figure in figures.items() if figure is not None)
