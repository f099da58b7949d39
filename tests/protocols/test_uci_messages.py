import math

import pytest

from plyforge import Analysis, Clock, Line, Score
from plyforge.core.limits import Limits
from plyforge.protocols.uci.chess import per_mille
from plyforge.protocols.uci.messages import UCI, USI, GoCommand, info_lines, read_info, score_text


def score(text, dialect):
    return read_info(f"info depth 3 score {text} nodes 9 pv a b", dialect).score


@pytest.mark.parametrize(
    ("dialect", "text", "result", "plies"),
    [
        (USI, "mate -0", "loss", 0),
        (USI, "mate -", "loss", None),
        (USI, "mate +", "win", None),
        (USI, "mate 5", "win", 5),
        (USI, "mate -4", "loss", 4),
        (UCI, "mate 0", "loss", 0),
        (UCI, "mate 3", "win", 5),
        (UCI, "mate -2", "loss", 4),
    ],
)
def test_a_mate_is_read_and_written(dialect, text, result, plies):
    assert score(text, dialect) == Score.proof(result, plies, within=(plies or 0) > 2)
    assert score_text(Score.proof(result, plies), dialect) == text


@pytest.mark.parametrize(
    ("dialect", "result", "plies", "texts"),
    [
        (UCI, "win", 7, ["cp 20000", "mate 4 lowerbound"]),
        (UCI, "loss", 8, ["cp -20000", "mate -4 upperbound"]),
        (USI, "win", 7, ["mate 7 lowerbound"]),
    ],
)
def test_a_bound_is_never_written_as_an_exact_mate(dialect, result, plies, texts):
    bound = Score.proof(result, plies, within=True)
    lines = list(info_lines(Analysis([Line(["a"], bound)]), dialect))
    assert [line.split(" score ")[1].split(" nodes")[0] for line in lines] == texts
    assert read_info(lines[-1], dialect).score == bound


@pytest.mark.parametrize("phase", [0, 0.5, 1])
def test_the_chances_grow_with_the_lead_and_only_a_proof_is_certain(phase):
    chances = [per_mille(Score(0, pawns), phase) for pawns in (-900, -2, -0.5, 0, 0.5, 2, 900)]
    assert chances == sorted(set(chances)) == [each[::-1] for each in reversed(chances)]
    assert all(sum(each) == 1000 and min(each) >= 0 and max(each) < 1000 for each in chances)
    assert per_mille(Score.proof("draw"), phase) == (0, 1000, 0)


def test_a_forecast_never_looks_like_a_proof():
    assert score("cp -35", UCI).points == -0.35
    assert not score("cp 32000", UCI).proven
    assert not score("mate 3 upperbound", UCI).proven
    assert score_text(Score(1.0, 900.0), UCI) == "cp 10000"
    assert score_text(Score.proof("win"), UCI) == "cp 20000"
    assert score_text(Score(-1.0), USI).startswith("cp -")


@pytest.mark.parametrize("line", ["info string score cp 5 pv e2e4", "info score mate", "info"])
def test_an_info_line_without_a_score(line):
    info = read_info(line, UCI)
    assert (info.score, info.pv) == (None, [])


@pytest.mark.parametrize(
    ("dialect", "mover", "text", "limits"),
    [
        (UCI, "first", "go movetime 250 depth 3 nodes 99", Limits(0.25, 3, 99)),
        (
            UCI,
            "second",
            "go wtime 9000 btime 4000 winc 1000 binc 2000 movestogo 5",
            Limits(clock=Clock(4, 2, 0, 5, Clock(9, 1, 0, 5))),
        ),
        (
            USI,
            "first",
            "go btime 1000 wtime 0 byoyomi 3000",
            Limits(clock=Clock(1, 0, 3, None, Clock(0, 0, 3))),
        ),
        (
            USI,
            "second",
            "go btime 1000 wtime 0 binc 2000 winc 2000",
            Limits(clock=Clock(2, 2, 0, None, Clock(3, 2))),
        ),
    ],
)
def test_go_is_read_and_written(dialect, mover, text, limits):
    assert GoCommand.read(text.split()[1:]).limits(dialect, mover) == limits
    assert str(GoCommand.for_limits(limits, dialect, mover, not dialect.is_usi)) == text


def test_go_makes_the_best_of_odd_numbers():
    def limits(text, dialect=UCI):
        return GoCommand.read(text.split()).limits(dialect, "first")

    assert limits("depth 0 nodes x movetime -5 nonsense") == Limits(0.001, 1)
    assert limits("depth nan nodes 1e3") == Limits(nodes=1000)
    assert limits("wtime -20").clock == Clock(0)
    assert limits("btime 0 wtime 0 byoyomi 0 nodes 50", USI) == Limits(nodes=50)


def test_time_that_a_dialect_has_no_word_for():
    def for_limits(limits, dialect):
        return str(GoCommand.for_limits(limits, dialect, "first", not dialect.is_usi))

    assert for_limits(Limits(math.inf), UCI) == "go infinite"
    assert for_limits(Limits(mate=2), UCI) == "go movetime 1000 mate 2"
    assert for_limits(Limits(0.5), USI) == "go btime 0 wtime 0 byoyomi 500"
    assert for_limits(Limits(0.5, clock=Clock(600)), UCI) == "go movetime 500"
    assert for_limits(Limits(0.5, clock=Clock(0.2)), UCI) == "go wtime 200 btime 200"
    assert for_limits(Limits(clock=Clock(0, byoyomi=1)), UCI) == "go movetime 920"
