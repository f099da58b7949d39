import io
import threading
from html.parser import HTMLParser
from pathlib import Path

import chess.pgn
import pytest
from support import ROOT, random_game, run, run_json

import plyforge as pf
from plyforge.cli.commands.review import command

SCHOLAR = "e4 e5 Bc4 Nc6 Qh5 Nf6 Qxf7#"
ENOUGH = 1_000_000  # nodes to solve a tiny game; a time limit would depend on the machine


def record_of(spec, moves, players=("Ann", "Bob"), **more):
    return pf.GameRecord.of(pf.game(spec).start().play_all(moves), players=players, **more)


@pytest.fixture(scope="module")
def scholar():
    record = record_of("chess", SCHOLAR, comments=[None] * 5 + ["Hits the queen."])
    return pf.review_record(record, nodes=20_000)


def test_the_blunder_comes_first(scholar):
    worst = scholar.mistakes()[0]
    assert scholar.mistakes("Black")[0] == scholar.mistakes("second")[0] == worst
    with pytest.raises(pf.InputError, match="unknown side"):
        scholar.mistakes("Bob")
    assert (worst.label, worst.verdict, worst.side) == ("3... Nf6", "blunder", "second")
    assert (worst.score.result, worst.score.plies, worst.exact) == ("loss", 2, False)
    assert worst.best.move in ("g7g6", "d8e7", "d8f6")
    assert worst.reply == ["h5f7"]
    assert scholar.accuracy["first"] > scholar.accuracy["second"]
    assert scholar.moves[-1].first_win_rate == 1


def minimax(state):
    if state.outcome is not None:
        return {"first": 1, None: 0.5, "second": 0}[state.outcome.winner]
    choose = max if state.to_move == "first" else min
    return choose(minimax(state.play(move)) for move in state.legal_moves())


@pytest.mark.parametrize("seed", range(4))
def test_costs_are_exact_where_a_game_is_solved(seed):
    *_, end = random_game(pf.game("tictactoe").start(), seed)
    for move in pf.review_record(pf.GameRecord.of(end), nodes=ENOUGH).moves[2:]:
        assert move.exact
        assert move.cost == abs(minimax(move.state) - minimax(move.state.play(move.move)))


def test_a_side_that_moves_twice_keeps_its_sign():
    game = pf.game(ROOT / "examples" / "dots_and_boxes.py", width=2, height=1)
    *_, end = random_game(game.start(), 3)
    moves = pf.review_record(pf.GameRecord.of(end), nodes=ENOUGH).moves
    assert any(m.side == m.state.play(m.move).to_move for m in moves[:-1])
    assert [m.first_win_rate for m in moves] == [minimax(m.state.play(m.move)) for m in moves]


def test_go_is_judged_in_points_and_may_resume_after_passes():
    text = "(;SZ[5]KM[0.5];B[aa];W[cc];B[];W[];B[ae];W[bb])"
    review = pf.review_record(next(pf.parse_records(text)), "best,seed=1", nodes=600)
    assert (review.unit, len(review.moves)) == ("points", 6)
    assert review.moves[0].verdict == "blunder"
    assert review.moves[0].cost > 10
    assert next(pf.parse_records(pf.record_text(review.annotated()))).moves == review.record.moves


def test_a_small_board_gets_its_own_game_and_phases():
    stones = "".join(f";B[{column}c];W[{column}g]" for column in "abcdefg")
    record = next(pf.parse_records(f"(;SZ[9]RU[Japanese]KM[6.5]PB[Ann]AB[ee]{stones})"))
    review = pf.review_record(record, "mcts", nodes=5)
    assert review.record.game.options["size"] == 9
    assert pf.record_text(review.record) == pf.record_text(record)
    assert [len(phase.moves) for phase in pf.summarize_reviews([review])[0].phases] == [6, 1, 0]


def test_the_annotated_record_keeps_what_it_had(scholar):
    game = chess.pgn.read_game(io.StringIO(pf.record_text(scholar.annotated())))
    node = list(game.mainline())[5]
    assert not game.errors
    assert node.nags == {4}
    assert node.comments[0].startswith("Hits the queen. Blunder: leaves a proven loss")
    assert node.parent.variations[1].move.uci() == scholar.mistakes()[0].best.move
    assert len(scholar.record.root.main_line()[4].children) == 1


def test_a_review_replaces_the_introduction_of_an_earlier_release(scholar):
    record = scholar.annotated()
    old = "Reviewed by plyforge's Alpha-beta. Accuracy: White: Réti, R. 94%; Black -."
    new = record.root.comment
    for comment in f"{old} Mine.", f"{old} Mine. {new}":
        record.root.comment = comment
        again = pf.review_record(record, nodes=20_000).annotated().root.comment
        assert again.startswith("Mine. Reviewed by")
        assert again.count("Accuracy") == 1


def test_a_second_review_adds_no_note_twice(scholar):
    (again,) = pf.parse_records(text := pf.record_text(scholar.annotated()))
    assert pf.record_text(pf.review_record(again, nodes=20_000).annotated()) == text


def test_the_page_holds_names_as_text_and_fetches_nothing():
    record = record_of("tictactoe", "b2 b1 a1 a3 c3", ("<script>x</script>", "B & co"))
    tags, links = [], []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append(tag)
            links.extend(value for name, value in attributes if name in ("href", "src"))

    Reader().feed(page := pf.review_record(record, nodes=ENOUGH).html())
    assert "script" not in tags
    assert "article" in tags
    assert all(link.startswith("#") and f'id="{link[1:]}"' in page for link in links)
    assert "turns a drawn game into a lost one (proven)" in page


def test_stopping_keeps_the_moves_that_are_done():
    stop = threading.Event()
    review = pf.review_record(
        record_of("chess", SCHOLAR),
        nodes=500,
        stop=stop,
        on_progress=lambda done, total: done == 3 and stop.set(),
    )
    assert (len(review.moves), review.complete) == (3, False)
    assert review.annotated().moves == review.record.moves


def test_a_player_without_scores_is_refused():
    with pytest.raises(pf.OptionError, match="gives no scores"):
        pf.review_record(record_of("chess", SCHOLAR), "random")


@pytest.fixture
def folder(tmp_path):
    games = tmp_path / "games"
    games.mkdir()
    for name, moves, players in [
        ("a", "b2 b1 a1 c3 a3 a2 c1", ("Ann", "Bob Ray")),
        ("b", "b2 a2 a1 c3 c1 a3 b1", ("Cy", "Bob Ray")),
        ("c", "b2 a1 c3", ("Ann", "Cy Roe")),
        ("d", "b2 a1 c3", ("Bob Ray", "Di")),
    ]:
        pf.write_records(games / f"{name}.pgn", record_of("tictactoe", moves, players))
    return games


def test_a_folder_is_summed_up_and_exported(folder, tmp_path):
    out, page = tmp_path / "marked.pgn", tmp_path / "report.html"
    options = ["--for", "bob", "--nodes", ENOUGH, "--out", out, "--html", page]
    *games, summary = run_json("review", folder, *options)
    assert len(games) == summary["games"] == len(list(pf.read_records(out))) == 3
    assert (summary["summary"], summary["weakest"]) == ("Bob Ray", "opening")
    assert [slip["move"] for slip in summary["worst"]] == ["b1", "a2"]
    assert "The opening costs most" in page.read_text()
    assert page.read_text().count("<article") == 2
    said = run("review", folder, "missing.pgn", "--nodes", 99, status=2)
    assert f"{folder / 'c.pgn'} #1: Ann - Cy Roe" in said.stdout
    assert "Bob Ray's accuracy" in said.stdout
    assert "missing.pgn" in said.stderr
    assert "Game 4 of 4" in said.stderr
    assert said.stdout.count("Judged by best.") == 1


def test_only_a_report_is_replaced_without_force(folder, tmp_path):
    out, page = tmp_path / "marked.pgn", tmp_path / "report.html"
    command([folder], out=out, html=page)
    command([folder], html=page)
    with pytest.raises(pf.InputError, match="--force"):
        command([folder / "a.pgn"], out=out)
    assert len(list(pf.read_records(out))) == 4
    command([folder / "a.pgn"], out=out, force=True)
    assert len(list(pf.read_records(out))) == 1


def test_what_is_skipped_is_listed(folder, capsys):
    pf.write_records(folder / "e.pgn", record_of("tictactoe", ""))
    command([folder], name="Bob")
    said = capsys.readouterr().err
    assert "e.pgn #1 is skipped: it has no moves" in said
    assert "Skipping 1 game that Bob Ray did not play" in said


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"name": "R"}, "fits several players"),
        ({"name": "Zed"}, "unknown player 'Zed'"),
        ({"out": Path("games/a.pgn")}, "is being reviewed"),
        ({"out": Path("marked.sgf")}, "(?i)SGF"),
        ({"html": Path("nowhere/report.html")}, "its folder does not exist"),
        ({"out": Path("marked.txt")}, "its name must end in"),
        ({"html": Path("report.pgn")}, "its name must end in"),
        ({"number": 9}, "there is no game 9"),
    ],
)
def test_bad_options_are_refused_before_the_work(folder, options, complaint, monkeypatch, capsys):
    monkeypatch.chdir(folder.parent)
    with pytest.raises(pf.InputError, match=complaint):
        command([Path("games")], **options)
    assert not capsys.readouterr().out
