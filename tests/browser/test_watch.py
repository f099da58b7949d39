"""Watching folders of tournaments and training runs."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import closing

import pytest
from playwright.sync_api import expect
from serving import RefusedError, Visitor

import plyforge as pf
from plyforge.games.encodings import encoding_of
from plyforge.learn.runs import Run
from plyforge.nets.model_file import write_model
from plyforge.web.watched import Watched


@pytest.fixture
def watched(server):
    folder = server.folder / "watched" / "these"
    folder.mkdir()
    yield folder
    shutil.rmtree(folder)


def hold(folder, names=("<b>Ann</b>", "Bo"), games=4, **settings):
    players = [f"random:name={name}" for name in names]
    return pf.tournament("tictactoe", players, games=games, seed=1, out=folder, **settings)


def visit_event(app, name):
    app.prefer(engineOn=False)
    app.go("watch")
    app.page.get_by_role("link", name=f"watched/these/{name}").click()
    return app.page.locator(".games li"), app.page.locator("header .tag")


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


def test_a_folder_that_is_remade_shows_its_new_event(app, watched):
    hold(watched / "cup")
    games, _ = visit_event(app, "cup")
    expect(games).to_have_count(4)
    hold(watched / ".next", ["Cy", "Di"], games=2)
    (watched / "cup").rename(watched / ".first")
    (watched / ".next").rename(watched / "cup")
    expect(games.locator("strong")).to_have_text(["Di – Cy", "Cy – Di"])
    (watched / "cup").rename(watched / ".second")
    expect(app.page.locator("main")).to_contain_text("The folder is empty, or gone")
    hold(watched / "cup", ["Ed", "Flo"], games=2)
    expect(games.locator("strong")).to_have_text(["Flo – Ed", "Ed – Flo"])
    expect(app.page.locator(".standings td.text")).to_have_count(2)


def test_a_killed_tournament_is_stopped_and_a_whole_one_finished(app, watched):
    script = """if True:
        import sys, plyforge as pf
        wait = lambda results: len(results.games) == 1 and (print(flush=True), input())
        players = ["random:name=Ann", "random:name=Bo"]
        pf.tournament("tictactoe", players, games=4, seed=1, out=sys.argv[1], on_update=wait)"""
    command = [sys.executable, "-c", script, watched / "cup"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        _, status = visit_event(app, "cup")
        expect(status).to_have_text("Running")
        process.kill()
    expect(status).to_have_text("Stopped")
    expect(app.page.locator("main")).to_contain_text("1 of 4 gamesNothing is playing")
    hold(watched / "cup", ["Ann", "Bo"])
    expect(status).to_have_text("Finished")


def test_games_are_filtered_and_any_number_of_them_replayed(app, watched):
    page, played = app.page, hold(watched / "cup", ["Ann", "Bo", "Cy"], games=34).games
    games, _ = visit_event(app, "cup")
    app.press("Last page")
    expect(games).to_have_count(2)
    endings = page.get_by_label("Ending").locator("option")
    expect(endings).to_have_text(["Any", "The board is full", "3 in a row"])
    page.get_by_label("Player").select_option("Bo")
    page.get_by_label("Against").select_option("Cy")
    page.get_by_label("Result").select_option("Bo won")
    wins = [g for g in played if {g.first, g.second} == {"Bo", "Cy"} and g.loser_name == "Cy"]
    page.reload()
    expect(games).to_contain_text([f"Game {game.number} " for game in reversed(wins)])
    expect(games).to_have_count(len(wins))

    replay_all = """async (count) => {
        const { call } = await import('/static/socket.js');
        const key = location.hash.split(/[/?]/)[2];
        for (let number = 1; number <= count; number++) await call('watch.replay', { key, number });
    }"""
    page.evaluate(replay_all, 101)
    games.first.get_by_role("button").click()
    expect(app.moves).to_have_text(wins[-1].moves)
    app.go("analyse")
    expect(page.locator(".saved").last).to_have_attribute("hidden", "")


def test_an_untrained_checkpoint_plays_badly_unless_it_searches(watched):
    game, run = pf.game("tictactoe"), Run(watched, "self-play", "tictactoe", {})
    run.save_settings()
    write_model(untrained_model(game), run.model_path(0))
    threats = [
        game.start().play_all(moves) for moves in ("a1 b2 a2", "c3 b2 b3", "b2 a1 b3", "a1 c3 b1")
    ]
    blocks = []
    for offered in Watched("run", watched, "run").checkpoints(run):
        with pf.player(offered.spec, game, seed=1) as player:
            blocks.append([player.analyze(state, nodes=500).move for state in threats])
    assert blocks[0] != blocks[1] == ["a3", "a3", "b1", "c1"]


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
    expect(app.page.locator(".curve small")).to_contain_text(
        ["Higher is better", "Lower is better"]
    )
    app.press("Play against it")
    app.press("Start the game")
    app.click("b2")
    expect(app.moves).to_have_count(2)
    expect(app.page.locator(".player-bar.top")).to_contain_text(
        "little, one, iteration 1, no search"
    )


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
            assert re.search(
                words, visitor.next(visitor.ask("watch.follow", key=keys[name]))["absence"]
            )
        with pytest.raises(RefusedError, match="no such tournament"):
            visitor.call("watch.replay", key=str(watched / "whole"), number=1)
        with pytest.raises(RefusedError, match="game 5 has not been played"):
            visitor.call("watch.replay", key=keys["whole"], number=5)
    assert not (watched / "ran").exists()
