"""Puzzles in the web app: what a file gives, and when a missed one comes back."""

import base64
import io
import types
import zipfile

import pytest
from inner_site import inner_visitor
from support import ROOT, data

from plyforge.web import limits
from plyforge.web.drills import Drill
from plyforge.web.operations import puzzles as operations

SAMPLE = (ROOT / "tests" / "cases" / "verdicts" / "puzzles.pgn").read_bytes()
ANSWERS = ["g5g2", "d8h4"]
DAY = 86400


def opened(visitor, contents=SAMPLE):
    file = base64.b64encode(contents).decode()
    return visitor.call("puzzles.open", name="mine.pgn", game="chess", file=file)


def step(visitor, op, id, **args):
    return visitor.call(op, id=id, turn=visitor.call("puzzles.get", id=id)["turn"], **args)


@pytest.fixture
def ann(tmp_path):
    with inner_visitor(tmp_path / "web.sqlite") as visitor:
        yield visitor


def test_a_missed_puzzle_waits_longer_each_time_and_a_miss_starts_that_again():
    drill, now, waits = Drill(1), 0.0, []
    drill.advance(now)
    for is_solved in False, True, True, False, True, True, True, True:
        drill.solve(now) if is_solved else drill.miss(now, None)
        waits.append(round((drill.cards[0].due - now) / DAY))
        if is_solved:
            drill.advance(drill.cards[0].due - 1)
            assert drill.current is None
        drill.advance(now := drill.cards[0].due)
        assert (drill.current, drill.is_repeat) == (0, True)
    drill.solve(now)
    assert waits == [0, 1, 3, 0, 1, 3, 7, 21]
    assert drill.progress() == {"new": 0, "returning": 0, "done": 1, "due": None}


def test_a_missed_puzzle_comes_back_between_new_ones_and_a_second_try_does_not_count():
    drill, order = Drill(5), []
    for now in range(0, 350, 50):
        drill.advance(now)
        order.append(drill.current)
        if now == 0:
            drill.miss(now, "a wrong move")
        if drill.current is not None:
            drill.solve(now)
    assert order == [0, 1, 2, 0, 3, 4, None]


def test_a_drill_outlasts_a_restart_and_brings_back_what_was_missed(tmp_path, monkeypatch):
    clock = types.SimpleNamespace(time=lambda: 0.0)
    monkeypatch.setattr(operations, "time", clock)
    with inner_visitor(tmp_path / "web.sqlite") as ann:
        id = opened(ann)
        view = step(ann, "puzzles.answer", id, move="g5h4")
        assert (view["puzzle"]["wrong"]["labels"][0], view["puzzle"]["solution"]) == ("Qh4", None)
        assert "Qxg2" not in str(view)
    with inner_visitor(tmp_path / "web.sqlite") as ann:
        assert opened(ann) == id
        assert ann.call("puzzles.get", id=id) == view
        for number in 0, 1, 0:
            puzzle = step(ann, "puzzles.answer", id, move=ANSWERS[number])["puzzle"]
            assert puzzle["solution"]["answers"][0]["pv"][0] == ANSWERS[number]
            view = step(ann, "puzzles.next", id)
        assert view["puzzle"] is None
        assert ann.call("saved.list", kind="puzzles")[0]["progress"] == view["progress"]
        clock.time = lambda: float(DAY)
        assert ann.call("puzzles.get", id=id)["puzzle"]["number"] == 0
        assert ann.call("puzzles.restart", id=id)["progress"]["new"] == 2


def test_a_file_as_windows_saves_it_is_the_same_set(ann):
    text = SAMPLE.decode().replace("\n", "\r\n")
    assert {opened(ann, text.encode(code)) for code in ("utf-8-sig", "utf-16")} == {opened(ann)}


def test_a_request_that_comes_twice_counts_once(ann):
    turn = ann.call("puzzles.get", id=(id := opened(ann)))["turn"]
    for op, args in [("answer", {"move": ANSWERS[0]}), ("next", {})] * 2:
        view = ann.call(f"puzzles.{op}", id=id, turn=turn, **args)
    assert (view["puzzle"]["number"], view["puzzle"]["isMissed"]) == (1, False)
    assert view["progress"]["done"] == 1


def test_an_illegal_move_is_no_miss_and_another_mate_is_right(ann):
    id = opened(ann, b'[FEN "7k/8/6K1/8/8/8/8/RR6 w - - 0 1"]\n\n1. Ra8# *')
    assert "error" in ann.ask(
        "puzzles.answer", id=id, turn=ann.call("puzzles.get", id=id)["turn"], move="a1b2"
    )
    assert step(ann, "puzzles.answer", id, move="b1b8")["progress"]["done"] == 1


def test_records_that_do_not_show_their_answer_are_left_out_and_listed(ann):
    unmarked = b'\n[FEN "7k/8/6K1/8/8/8/8/R7 w - - 0 1"]\n\n1. Ra7 (1. Ra8#) *\n\n1. e4 e5 *\n'
    view = ann.call("puzzles.get", id=opened(ann, SAMPLE + unmarked))
    assert view["progress"]["new"] == 2
    assert view["notices"] == [
        "Record 3 is left out: it does not mark which of its first moves is the answer",
        "Record 4 is left out: it is a whole game",
    ]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [(b"1. e4 e5 *", "`plyforge puzzles` makes them"), (b"", "empty"), (SAMPLE * 2, "at most 3")],
)
def test_a_file_without_puzzles_or_with_too_many_is_refused(ann, contents, cause, monkeypatch):
    monkeypatch.setattr(limits, "PUZZLES", 3)
    file = base64.b64encode(contents).decode()
    assert cause in ann.ask("puzzles.open", name="a", game="chess", file=file)["error"]


def test_a_set_is_only_its_owners_and_is_no_study(ann):
    id = opened(ann)
    assert "no such" in ann.ask("study.get", id=id)["error"]
    store = ann.site.store
    others = store.create("bob", "puzzles", store.summary_of(id), store.load(id, "puzzles"))
    assert "no such" in ann.ask("puzzles.get", id=others)["error"]


def test_other_peoples_problems_open(ann):
    view = ann.call(
        "puzzles.get", id=opened(ann, data("chess/pgn/mate-in-2-latin1.pgn").read_bytes())
    )
    assert (view["progress"]["new"], view["notices"]) == (166, [])
    id = opened(ann, b"(;SZ[9];AB[aa][bb]AW[cc]PL[W](;W[ab]BM[1])(;W[ba]))")
    assert ann.call("puzzles.scene", id=id, number=0, moves=[])["pieces"].keys() == {
        "A9",
        "B8",
        "C7",
    }
    assert step(ann, "puzzles.answer", id, move="B9")["progress"]["done"] == 1


def test_a_packed_file_is_not_read_as_text(ann):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("mine.pgn", SAMPLE)
    file = base64.b64encode(packed.getvalue()).decode()
    assert "unpack it" in ann.ask("puzzles.open", name="p.zip", game="chess", file=file)["error"]
