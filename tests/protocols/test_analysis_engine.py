"""`analysis-engine` against KataGo's recorded responses, KataGo itself, and KaTrain's classes."""

import functools
import json
import os
import queue
import shlex
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from katago_reference import G170
from mirror import install_random
from random_models import katago_file
from support import data, katrain, program, run

from plyforge.nets.installing import install
from plyforge.players import network_choice
from plyforge.players.analysis_engine import ZeroJudges
from plyforge.protocols.console import Console
from plyforge.protocols.katago import server
from plyforge.protocols.katago.server import AnalysisServer
from plyforge.search.mcts import driver
from plyforge.search.mcts.guided import pool

PATIENCE = 600  # long enough to compile
GAME = [["B", "E5"], ["W", "C4"], ["B", "G4"], ["W", "E3"], ["B", "D6"]]
QUERY = {"id": "q", "moves": GAME, "rules": "chinese", "boardXSize": 9, "boardYSize": 9}
FOR_EVER = {"maxVisits": 10**9, "reportDuringSearchEvery": 0.01}


@functools.cache
def g170():
    return ZeroJudges(f"zero:{data(G170)},precision=float,memory=128", threads=1)


class Client:
    """A server on a thread. The lines given here are all waiting before it reads the first."""

    def __init__(self, *lines, judges=None, **defaults):
        self._in, self._out, judges = queue.SimpleQueue(), queue.SimpleQueue(), judges or g170()
        self.send(*lines)
        waiting = threading.Event()

        def commands():
            yield from (self._in.get() for _ in lines)
            waiting.set()
            yield from iter(self._in.get, None)

        console = Console(commands(), self)
        waiting.wait()
        self._server = AnalysisServer(console, judges.game, judges, defaults, seed=0)
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        try:
            self._server.serve()
        finally:
            self._out.put(None)

    def write(self, text):
        self._out.put(json.loads(text))

    def flush(self):
        pass

    def send(self, *lines):
        for line in lines:
            self._in.put(line if isinstance(line, str) else json.dumps(line))

    def until(self, **wanted):
        while not wanted.items() <= (response := self._out.get(timeout=PATIENCE)).items():
            pass
        return response

    def rest(self):
        self._in.put(None)
        return list(iter(lambda: self._out.get(timeout=PATIENCE), None))


def ask(**fields):
    (response,) = Client(QUERY | {"maxVisits": 1} | fields).rest()
    return response


def recorded(name):
    queries, responses = (
        data(f"go/networks/reference/analysis-{name}.{kind}.jsonl").read_text().split("\n")
        for kind in ("queries", "responses")
    )
    return zip(*(map(json.loads, filter(None, each)) for each in (queries, responses)), strict=True)


def assert_same_network_output(ours, theirs):
    root, expected = ours["rootInfo"], theirs["rootInfo"]
    assert root["currentPlayer"] == expected["currentPlayer"]
    for key in ("rawWinrate", "rawNoResultProb"):
        assert root[key] == pytest.approx(expected[key], abs=0.002)
    for key in ("rawLead", "rawScoreSelfplay", "rawScoreSelfplayStdev"):
        assert root[key] == pytest.approx(expected[key], abs=0.02)
    assert ours.get("policy", []) == pytest.approx(theirs.get("policy", []), abs=0.002)


def test_the_recorded_queries():
    for query, theirs in recorded("basic"):
        *warnings, ours = Client(query).rest()
        assert [each["field"] for each in warnings] == ["includeNoResultValue"] * len(warnings)
        assert ours.keys() == theirs.keys()
        assert (ours["id"], ours["turnNumber"]) == (theirs["id"], theirs["turnNumber"])
        assert ours["rootInfo"]["visits"] == theirs["rootInfo"]["visits"]
        assert_same_network_output(ours, theirs)
        assert ours["moveInfos"][0]["move"] == theirs["moveInfos"][0]["move"]
        assert ours["rootInfo"]["winrate"] == pytest.approx(theirs["rootInfo"]["winrate"], abs=0.1)
        for key in {"ownership", "ownershipStdev"} & theirs.keys():
            assert np.mean(np.abs(np.subtract(ours[key], theirs[key]))) < 0.1


def test_a_third_repetition_with_no_pass_between_voids_a_game_under_simple_ko():
    (query,) = (query for query, _ in recorded("basic") if query.pop("includeNoResultValue", False))
    moves, passes = query["moves"], [["B", "pass"], ["W", "pass"]]

    def is_void(moves, rules="japanese"):
        only = [{"player": "B", "moves": ["D1"], "untilDepth": 1}]
        fields = {"moves": moves, "rules": rules, "allowMoves": only}
        (response,) = Client(query | fields | {"overrideSettings": {"maxVisits": 2}}).rest()
        found = [(i["move"], i["winrate"], i["scoreLead"]) for i in response["moveInfos"]]
        assert len(found) == (rules != "aga")  # whose superko forbids the move
        return found == [("D1", 0.5, 0)]

    assert is_void(moves)
    assert is_void(moves, "chinese")
    assert not is_void(moves, "aga")
    assert not is_void(moves[:-4])
    assert not is_void([*moves[:-4], *passes, *moves[-4:]])


def test_the_recorded_long_searches():
    for query, theirs in recorded("pvvisits"):
        (ours,) = Client(query).rest()
        best = ours["moveInfos"][0]
        assert best["move"] in [each["move"] for each in theirs["moveInfos"][:2]]
        assert best["scoreLead"] == pytest.approx(theirs["moveInfos"][0]["scoreLead"], abs=1)
        assert sum(each["visits"] for each in ours["moveInfos"]) == 999
        assert len(best["pvVisits"]) == len(best["pv"]) > 5
        assert best["pvVisits"] == sorted(best["pvVisits"], reverse=True)
        assert best["pvVisits"][0] == best["visits"]


def test_positions_mean_what_they_mean_to_katago(tmp_path):
    stones = [["B", "C3"], ["b", "g7"], ["B", "(2,2)"]]
    ko = "B D5,W E5,B E4,W F4,B E6,W F6,B A1,W G5,B F5,W E5"
    variants = [
        {"analyzeTurns": [0, 2, 5]},
        {"rules": "japanese", "komi": -3},
        {"rules": "new zealand", "komi": 7},
        {"rules": "chinese-ogs"},
        {"rules": "korean", "overrideSettings": {"reportAnalysisWinratesAs": "WHITE"}},
        {"overrideSettings": {"ignorePreRootHistory": False}},
        {"overrideSettings": {"reportAnalysisWinratesAs": "SIDETOMOVE"}},
        {"moves": [], "initialStones": stones, "komi": 0.5},
        {"moves": [], "initialStones": stones, "initialPlayer": "B", "rules": "aga"},
        {"moves": stones, "komi": 0.5, "whiteHandicapBonus": "N-1"},
        {"moves": [["W", "E5"]], "initialStones": stones, "rules": "tromp-taylor"},
        {"rules": {"ko": "SITUATIONAL", "scoring": "AREA", "suicide": False, "tax": "NONE"}},
        {"moves": [move.split() for move in ko.split(",")], "analyzeTurns": [9]},
        {"moves": [*GAME, ["W", "pass"]], "rules": "japanese"},
    ]
    asked = QUERY | {"maxVisits": 1, "includePolicy": True}
    queries = [asked | variant | {"id": str(number)} for number, variant in enumerate(variants)]
    (tmp_path / "analysis.cfg").write_text(
        "numAnalysisThreads=1\nnumSearchThreads=1\nnnMaxBatchSize=1\nnnCacheSizePowerOfTwo=1\n"
        "nnMutexPoolSizePowerOfTwo=1\nnnRandomize=false\nreportAnalysisWinratesAs=BLACK\n"
    )
    command = [program("katago"), "analysis", "-config", "analysis.cfg", "-model", data(G170)]
    text = "".join(json.dumps(query) + "\n" for query in queries)
    printed = subprocess.run(command, input=text, capture_output=True, text=True, cwd=tmp_path)
    ours, theirs = (
        {(each["id"], each["turnNumber"]): each for each in responses}
        for responses in (Client(*queries).rest(), map(json.loads, printed.stdout.splitlines()))
    )
    assert ours.keys() == theirs.keys()
    for key in ours:
        assert_same_network_output(ours[key], theirs[key])


def test_leaves_of_many_positions_share_a_batch(monkeypatch):
    ask()
    network = next(j.pool.network for b, j in g170()._judges.items() if "size=9" in b.spec)
    sizes, evaluate = [], network.evaluate
    monkeypatch.setattr(network, "evaluate", lambda p, e: sizes.append(len(p)) or evaluate(p, e))
    together = Client(QUERY | {"maxVisits": 1, "analyzeTurns": list(range(6))}).rest()
    assert max(sizes) > 1
    for response in together:
        alone = ask(analyzeTurns=[response["turnNumber"]])
        assert response["rootInfo"] == pytest.approx(alone["rootInfo"], abs=1e-3)


def test_priority_decides_the_order():
    query = QUERY | {"maxVisits": 1, "analyzeTurns": [0, 1, 2], "priorities": [0, 9, 5]}
    responses = Client(query, QUERY | {"maxVisits": 1, "priority": 7}).rest()
    assert [each["turnNumber"] for each in responses] == [1, 5, 2, 0]


def test_an_endless_search_reports_and_holds_up_no_other_and_can_be_ended():
    client = Client(QUERY | FOR_EVER | {"priority": 9}, QUERY | {"id": "brief", "maxVisits": 30})
    assert client.until(id="brief")["rootInfo"]["visits"] == 30
    interim = client.until(id="q", isDuringSearch=True)
    client.send(end := {"id": "end", "action": "terminate", "terminateId": "q"})
    assert client.until(id="end") == end
    (final,) = client.rest()
    assert not final["isDuringSearch"]
    assert final["rootInfo"]["visits"] >= interim["rootInfo"]["visits"]


def test_turns_that_are_ended_before_they_start_have_no_results():
    end = {"id": "end", "action": "terminate_all", "turnNumbers": [1]}
    echo, ended, other = Client(QUERY | {"maxVisits": 2, "analyzeTurns": [0, 1]}, end).rest()
    assert echo == end
    assert ended == {"id": "q", "turnNumber": 1, "isDuringSearch": False, "noResults": True}
    assert (other["turnNumber"], other["rootInfo"]["visits"]) == (0, 2)


def test_a_time_limit_ends_a_search():
    assert ask(maxVisits=10**9, overrideSettings={"maxTime": 0})["rootInfo"]["visits"] == 1


def test_a_search_does_not_spend_its_time_waiting(monkeypatch):
    """A batch takes one second and holds two leaves, which the urgent positions both take."""
    now, sent = [0], []
    for module in (driver, pool, server):
        monkeypatch.setattr(module, "time", SimpleNamespace(perf_counter=lambda: now[0]))
    evaluate = pool.SearchPool.evaluate

    def slowly(searches):
        now[0] += 1
        evaluate(searches)

    monkeypatch.setattr(pool.SearchPool, "evaluate", slowly)
    judges = ZeroJudges("zero:memory=8", threads=1, size=9)
    engine = AnalysisServer(SimpleNamespace(send=sent.append), judges.game, judges, {}, seed=0)
    engine._take(json.dumps(QUERY | {"overrideSettings": {"maxTime": 4}}))
    engine._run_batch()
    urgent = {"id": "urgent", "priority": 1, "maxVisits": 6, "analyzeTurns": [1, 2]}
    engine._take(json.dumps(QUERY | urgent))
    while engine._queue:
        engine._run_batch()
    last = json.loads(sent[-1])
    assert last["id"] == "q" and last["rootInfo"]["visits"] >= 4


def test_other_actions():
    actions = ("query_version", "query_models", "clear_cache")
    version, models, cleared = Client(*({"id": "a", "action": each} for each in actions)).rest()
    assert version["version"].startswith("1.") and version["git_hash"].startswith("plyforge")
    assert models["models"][0]["name"] == Path(G170).name
    assert cleared == {"id": "a", "action": "clear_cache"}


def test_restrictions_reach_as_deep_as_they_say():
    corner = ["A1", "A2", "A3", "B1", "B2", "B3", "C1", "C2", "pass"]
    allowed = [{"player": side, "moves": corner, "untilDepth": 2} for side in "BW"]
    lines = [each["pv"] for each in ask(maxVisits=80, allowMoves=allowed)["moveInfos"]]
    assert {move for line in lines for move in line[:2]} <= set(corner)
    assert len(lines[0]) > 2 and lines[0][2] not in corner

    best = ask(maxVisits=20)["moveInfos"][0]["move"]
    avoided = [{"player": "W", "moves": [best], "untilDepth": 1}]
    assert best not in [each["move"] for each in ask(maxVisits=20, avoidMoves=avoided)["moveInfos"]]
    hopeless = [{"player": "W", "moves": ["A1"], "untilDepth": 1}]
    coldly = {"rootPolicyTemperature": 0.1, "overrideSettings": {"wideRootNoise": 0}}
    found = ask(maxVisits=5, allowMoves=hopeless, **coldly)["moveInfos"]
    assert [(each["move"], each["visits"]) for each in found] == [("A1", 4)]
    nothing = [{"player": "W", "moves": [], "untilDepth": 1}]
    assert ask(maxVisits=20, allowMoves=nothing)["moveInfos"] == []


def test_each_move_has_its_own_ownership_whether_or_not_it_was_cached():
    allowed = [{"player": "W", "moves": ["C7", "G7"], "untilDepth": 1}]
    widely = {"cpuctExploration": 100, "rootPolicyTemperature": 100, "maxVisits": 60}
    for _ in range(2):
        (found,) = Client(
            QUERY | {"allowMoves": allowed, "includeMovesOwnership": True}, **widely
        ).rest()
        blacks = {
            each["move"]: np.reshape(each["ownership"], (9, 9)) for each in found["moveInfos"]
        }
        assert blacks["C7"][2, 2] < blacks["G7"][2, 2] and blacks["G7"][2, 6] < blacks["C7"][2, 6]


def test_the_point_of_view():
    black, white = (
        ask(maxVisits=2, overrideSettings={"reportAnalysisWinratesAs": side}, includeOwnership=True)
        for side in ("BLACK", "WHITE")
    )
    assert black["rootInfo"]["rawLead"] == -white["rootInfo"]["rawLead"]
    assert black["ownership"][40] > 0 > white["ownership"][40]
    assert black["moveInfos"][0]["lcb"] > black["moveInfos"][0]["winrate"]  # White is to move
    assert white["moveInfos"][0]["lcb"] < white["moveInfos"][0]["winrate"]


def test_symmetrical_positions_share_one_of_their_hashes():
    one, turned, other = (ask(moves=[["B", point]])["rootInfo"] for point in ("C4", "F7", "C3"))
    assert one["thisHash"] != turned["thisHash"]
    assert one["symHash"] == turned["symHash"] != other["symHash"]


@pytest.mark.parametrize("rules", ["chinese", "japanese"])
def test_a_game_can_be_analysed_after_two_passes(rules):
    walls = [[side, f"{column}{row}"] for row in range(1, 10) for side, column in ("BE", "WF")]
    query = QUERY | {"moves": [*walls, ["B", "pass"], ["W", "pass"]], "rules": rules}
    for response in Client(query | {"analyzeTurns": [19, 20]}, maxVisits=30).rest():
        assert response["moveInfos"] and abs(response["rootInfo"]["scoreLead"]) < 20


@pytest.mark.parametrize("rules", ["chinese", "japanese"])
def test_the_first_move_of_a_settled_game_is_the_pass(rules):
    walls = [("B", "BD"), ("W", "EG")]
    stones = [[side, f"{x}{y}"] for side, columns in walls for x in columns for y in range(1, 8)]
    board = {"boardXSize": 7, "boardYSize": 7, "komi": 0.5, "rules": rules}
    stones = [stone for stone in stones if stone[1] not in ("G2", "G6")] + [["W", "F4"]]
    found = ask(moves=[], initialStones=stones, maxVisits=30, **board)
    assert found["moveInfos"][0]["move"] == "pass"


@pytest.mark.parametrize(
    ("fields", "field", "cause"),
    [
        ({"moves": [["B", "E5"], ["W", "E5"]]}, "moves", "Illegal move 1: E5"),
        ({"moves": [["B", "K1"]]}, "moves", "off the 9x9 board"),
        ({"moves": [["B", "(9,0)"]]}, "moves", "off the 9x9 board"),
        ({"moves": [["X", "E5"]]}, "moves", '"B" or "W"'),
        ({"moves": [["B", "pass"]] * 10_001}, "moves", "at most 10000"),
        ({"initialStones": [["B", "A1"], ["W", "A2"], ["W", "B1"]]}, "initialStones", "no liberty"),
        ({"rules": "stone_scoring"}, "rules", "none of chinese"),
        ({"rules": {"hasButton": True}}, "rules", "hasButton"),
        ({"rules": {"tax": "SEKI"}}, "rules", "the tax must be NONE"),
        ({"komi": 7.3}, "komi", "half-integer"),
        ({"komi": float("nan")}, "komi", "finite"),
        ({"boardYSize": 13}, "boardYSize", "square"),
        ({"boardXSize": 25}, "boardXSize", "19"),
        ({"analyzeTurns": [6]}, "analyzeTurns", "no turn 6"),
        ({"priorities": [1]}, "priorities", "one for each"),
        ({"maxVisits": 0}, "maxVisits", "1"),
        ({"maxVisits": 10**400}, "maxVisits", "less than"),
        ({"rootPolicyTemperature": 0.01}, "rootPolicyTemperature", "0.1"),
        ({"overrideSettings": {"maxTime": "soon"}}, "overrideSettings", "maxTime"),
        ({"avoidMoves": [{"player": "B", "moves": ["Z9"], "untilDepth": 1}]}, "avoidMoves", "Z9"),
        ({"action": "explode"}, "action", "explode"),
        ({"action": "terminate"}, "terminateId", "id of the query"),
    ],
)
def test_a_bad_query_is_named_and_the_next_is_answered(fields, field, cause):
    error, answer = Client(QUERY | fields, QUERY, maxVisits=1).rest()
    assert (error["id"], error["field"]) == ("q", field)
    assert cause in error["error"]
    assert answer["turnNumber"] == 5


def test_lines_that_are_no_queries():
    responses = Client("", "{", "[" * 100_000, "[]", '{"id": 3}').rest()
    assert [list(each) for each in responses] == [["error"]] * 4


def test_what_is_not_supported_gets_a_warning():
    query = QUERY | {"colour": 1, "overrideSettings": {"antiMirror": True}}
    first, second, answer = Client(query, maxVisits=1).rest()
    assert (first["field"], second["field"]) == ("colour", "overrideSettings")
    assert "antiMirror" in second["warning"] and "rootInfo" in answer


def test_a_human_policy_comes_from_the_installed_network(tmp_path, monkeypatch):
    monkeypatch.setenv("PLYFORGE_DATA", str(tmp_path))
    monkeypatch.setattr(g170(), "_people", {})

    def ask_as(profile):
        return ask(maxVisits=3, includePolicy=True, overrideSettings={"humanSLProfile": profile})

    assert "needs a human-style network" in ask_as("rank_5k")["error"]
    (tmp_path / "people.bin").write_bytes(katago_file(15, metadata=1))
    install(tmp_path / "people.bin")
    weak, strong = ask_as("rank_20k"), ask_as("proyear_1990")
    assert weak["humanPolicy"] != strong["humanPolicy"]
    assert sum(each for each in weak["humanPolicy"] if each >= 0) == pytest.approx(1, abs=1e-3)
    assert weak["moveInfos"][0]["humanPrior"] in weak["humanPolicy"]
    assert "rank_99k" in ask_as("rank_99k")["error"]


def test_best_is_an_installed_network_however_slow(tmp_path, monkeypatch):
    monkeypatch.setenv("PLYFORGE_DATA", str(tmp_path))
    monkeypatch.setattr(network_choice, "seconds_per_visit", lambda *_: 60)
    install_random(tmp_path, "slow", elo=1)
    for spec, name in ("best:memory=8", "slow"), ("best:memory=8,network=shipped", "go-9.onnx"):
        judges = ZeroJudges(spec, threads=1, size=9)
        assert judges.judge_of(judges.game.start()).name == name


def test_the_command_with_what_ships():
    query = json.dumps(QUERY) + "\r\n"
    options = "--set", "maxVisits=5", "--threads", 1, "--size", 9
    done = run("analysis-engine", *options, input="\ufeff" + query)
    assert json.loads(done.stdout)["rootInfo"]["visits"] == 5
    assert "go-9.onnx" in done.stderr and "ready" in done.stderr
    assert "no setting 'visits'" in run("analysis-engine", "--set", "visits=5", status=2).stderr


def test_katrain(tmp_path):
    """White's fourth move is on the first line, and Black's stones hold the centre."""
    engine = [sys.executable, "-m", "plyforge", "analysis-engine", "--threads", "1", "--player"]
    own_path = os.environ.get("PYTHONPATH", "")
    command = shlex.join(
        ["env", f"PYTHONPATH={own_path}", *engine, f"zero:{data(G170)},precision=float"]
    )
    sgf = "(;SZ[9]KM[6.5]RU[Japanese];B[ee];W[cf];B[gf];W[ai];B[dd])"
    settings = {"PYTHONPATH": str(katrain().parent), "KIVY_HOME": str(tmp_path)}
    settings |= {"KIVY_NO_ARGS": "1", "KIVY_NO_CONSOLELOG": "1"}
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("katrain_client.py"), command, sgf],
        env=os.environ | settings,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout.splitlines()[-1])
    assert found["errors"] == []
    assert np.argmax(found["points_lost"][1:]) + 1 == 4 and found["points_lost"][4] > 5
    assert found["scores"][-1] > 5 and found["ownership"][40] > 0.5
    assert "Predicted top move was" in found["comment"]
    assert len(set(found["moves"]) - {"pass"}) == 3
