"""Watching folders of tournaments and training runs."""

import json
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect
from serving import RefusedError, Visitor

import plyforge as pf
from plyforge.games.encodings import encoding_of
from plyforge.learn.runs import Run
from plyforge.nets.model_file import write_model


@pytest.fixture
def watched(server):
    folder = server.folder / "watched" / "these"
    folder.mkdir()
    yield folder
    shutil.rmtree(folder)


def hold(folder, game="tictactoe", **settings):
    players = ["random:name=<b>Ann</b>", "random:name=Bo"]
    return pf.tournament(game, players, games=4, seed=1, out=folder, **settings)


def log(run, **metrics):
    with (run.folder / "metrics.jsonl").open("a") as stream:
        stream.write(json.dumps(metrics) + "\n")


def untrained_model(game):
    from plyforge.learn.network.export import to_model
    from plyforge.learn.network.resnet import NetworkShape, new_network

    encoding = encoding_of(game)
    return to_model(new_network(NetworkShape.of(encoding, 1, 8), seed=0), game, encoding, {})


def test_a_tournament_is_followed_as_it_runs_and_a_game_replayed(app, watched):
    app.prefer(engineOn=False)
    games = app.page.locator(".games li")

    def look_on(results):
        if len(results.games) == 1:
            app.go("watch")
            app.page.get_by_role("link", name="watched/these/cup").click()
            expect(games).to_have_count(1)

    results = hold(watched / "cup", on_update=look_on)
    expect(games).to_have_count(4)
    standings, cross = app.page.locator("table").all()
    expect(standings.locator("td.text")).to_have_text([row.name for row in results.standings])
    expect(cross.locator("tbody td").nth(3)).to_have_text(f"{results.standings[0].points:g}")
    games.last.get_by_role("button").click()
    expect(app.moves).to_have_text(results.games[0].moves)


def test_a_run_shows_its_curves_and_a_checkpoint_is_played(app, watched):
    (watched / "little, one").mkdir()
    run = Run(watched / "little, one", "self-play", "tictactoe", {})
    run.save_settings()
    write_model(untrained_model(pf.game("tictactoe")), run.model_path(1))
    log(run, iteration=1, policy_loss=2.0, value_loss=float("nan"))
    app.go("watch")
    app.page.get_by_role("link", name="little, one").click()
    captions = app.page.locator(".curve figcaption")
    expect(captions).to_have_text(["Policy loss2"])
    log(run, iteration=2, policy_loss=1.5, elo=40, elo_low=10, elo_high=70)
    expect(captions).to_have_text(["Elo, without search40", "Policy loss1.5"])
    app.press("Play against it")
    app.press("Start the game")
    app.click("b2")
    expect(app.moves).to_have_count(2)
    expect(app.page.locator(".player-bar.top")).to_contain_text("little, one, iteration 1")


def test_faulty_folders_are_refused_and_their_games_never_run(server, watched):
    hold(watched / "cut")
    hold(watched / "whole")
    database = watched / "cut" / "results.sqlite"
    database.write_bytes(database.read_bytes()[:5000])
    (watched / "trap.py").write_text(f"open({str(watched / 'ran')!r}, 'w')")
    for name in ("foreign", "torn"):
        (watched / name).mkdir()
        Run(watched / name, "self-play", str(watched / "trap.py"), {}).save_settings()
    (watched / "torn" / "run.json").write_text("{")
    refusals = {
        "cut": "^watched/these/cut/results.sqlite is damaged",
        "torn": "^watched/these/torn/run.json is damaged",
        "foreign": "does not offer trap.py",
    }
    with closing(Visitor(server)) as visitor:
        found = visitor.next(visitor.ask("watch.list"))["found"]
        keys = {each["name"].rpartition("/")[2]: each["key"] for each in found}
        assert str(server.folder) not in json.dumps(found)
        for name, words in refusals.items():
            with pytest.raises(RefusedError, match=words):
                visitor.next(visitor.ask("watch.follow", key=keys[name]))
        with pytest.raises(RefusedError, match="no such tournament"):
            visitor.call("watch.replay", key=str(watched / "whole"), number=1)
        with pytest.raises(RefusedError, match="game 5 has not been played"):
            visitor.call("watch.replay", key=keys["whole"], number=5)
    assert not (watched / "ran").exists()
