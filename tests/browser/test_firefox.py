"""The main path through every screen, in Firefox."""

from contextlib import closing

import pytest
from browsing import DESKTOP, SIDEWAYS, UPRIGHT
from firefox import FirefoxApp, firefox
from selenium.webdriver import Keys
from serving import Visitor
from sitting import WALLS
from touring import BOARD, FINDING, PASS, PUZZLES, STATUS, STEPPER, TOOLS, events

import plyforge as pf

RIGHT_BUTTON = 2


@pytest.fixture(scope="module")
def window(server, tmp_path_factory):
    """One for all these tests, with a list of its uncaught exceptions and console errors."""
    downloads, complaints = tmp_path_factory.mktemp("downloads"), []
    with firefox(downloads) as driver:
        driver.script.add_javascript_error_handler(lambda error: complaints.append(error.text))
        driver.script.add_console_message_handler(
            lambda said: said.level == "error" and complaints.append(said.text)
        )
        yield FirefoxApp(driver, server.url, downloads), complaints


@pytest.fixture
def app(window):
    app, complaints = window
    complaints.clear()
    app.go("")
    app.resize(DESKTOP)
    app.find(".tile")
    app.prefer(engineOn=False, effort="0.25")
    yield app
    # Firefox logs a cancelled call even though the app has handled its `unhandledrejection`.
    assert [said for said in complaints if not said.startswith("AbortError")] == []


def pass_once(app):
    count = app.count(".moves .move")
    app.tap(f'{PASS}[aria-disabled="false"]')
    app.expect_count(".moves .move", count + 1)


def test_a_game_against_a_level_from_the_form_to_the_record(app):
    app.tap(".tile", "Chess")
    app.tap("[name=bot] [value=level-1]")
    app.press("30+0")
    app.press("Start the game")
    app.drag("e2", "e4")
    app.expect_count(".moves .move", 2)
    app.driver.refresh()
    app.play("g1", "f3")
    app.expect_count(".moves .move", 4)
    app.press("Hint")
    app.find(".pf-hint .pf-arrow")
    app.press("Undo")
    app.expect_count(".moves .move", 2)
    app.press("Resign")
    app.find("dialog[open]")
    app.press("Resign")
    app.find(STATUS, "Black wins")
    [record] = pf.parse_records(app.download("Save"))
    assert (record.players, record.moves[0]) == (("You", "Level 1"), "e2e4")


def test_promotions_drops_jumps_and_discs(app):
    app.start("chess", position="7k/1P4pp/8/8/8/8/8/4K3 w - - 0 1")
    app.click("b7", "b8")
    app.tap('[data-move="b7b8r"]')
    app.find(STATUS, "White wins")
    app.start("shogi", position="4k4/9/9/9/9/9/9/9/4K4 b B 1")
    app.play("first:B", "4e")
    app.find('[data-piece="4e"] use[href="#pf-shogi-bishop"]')
    app.start("checkers", position="B:W6,14,15,22:B1")
    app.play("1", "10", "17", "26")
    app.find(".move", "1x10x17x26")
    app.start("connect4")
    app.play("4,6")
    app.find('[data-piece="4,1"]')


def test_a_game_is_played_by_keyboard(app):
    app.start("tictactoe")
    app.keys("b", Keys.ARROW_LEFT, Keys.ENTER)
    app.find('[data-piece="a2"]')
    app.keys("u")
    app.expect_count("[data-piece]", 0)


def test_a_game_of_go_is_counted(app):
    app.start("go", position=WALLS)
    pass_once(app)
    pass_once(app)
    app.find(STATUS, "Black wins by 5")
    app.drag("A3", mode="mark")
    app.find(STATUS, "White wins by 6")
    app.press("Accept the score")
    app.find('.status[data-phase="over"]', "White wins by 6")


def test_a_friend_joins_by_link_and_a_premove_answers_them(app, server):
    app.start("chess", invite="first")
    app.press("Copy")
    app.find(".link button", "Copied")
    id, key = app.find(".link input").get_property("value").rpartition("/")[2].split("-")
    with closing(Visitor(server)) as friend:
        friend.call("game.join", id=id, key=key, name="Bo")
        app.find(".player-bar.top", "Bo")
        app.drag("d7", "d5", mode="premove")
        app.expect_count(".pf-premove", 2)
        friend.call("game.move", id=id, ply=0, move="e2e4")
        app.find(".move", "d5")


def test_a_record_is_analysed_annotated_and_exported(app):
    app.open("1. e4 e5 (1... c5) 2. Nf3 *")
    app.tap(".move", "c5")
    app.find('[data-piece="c5"]')
    app.play("c2", "c3")
    app.find('[data-piece="c3"]')
    app.drag("d7", "d5", button=RIGHT_BUTTON)
    app.expect_count(".pf-markup", 1)
    app.keys("c", "The Alapin.", Keys.ESCAPE)
    app.find(".moves .comment", "The Alapin.")
    app.driver.refresh()
    app.find(".moves [aria-current]", "c3")
    app.tap("[role=switch]")
    app.expect_count(".pf-candidates .pf-arrow", 3)
    app.press("Export")
    saved = " ".join(app.download("Save the record").split())
    assert all(part in saved for part in ("(1... c5 2. c3", "[%cal Gd7d5]", "The Alapin."))


def test_a_game_is_reviewed_and_tried_again_on_a_phone(app):
    app.prefer(effort="3")  # time for a proof, however busy the machine
    app.open("b2 b1 a1 c3", "review", "tictactoe")
    app.find(FINDING, "b1?? Blunder")
    app.press("Try again")
    for viewport in SIDEWAYS, UPRIGHT:
        app.resize(viewport)
        assert app.unseen(BOARD, FINDING, STEPPER) + app.too_wide() == []
    app.click("c3", kind="touch")
    app.find(".finding .good")


def test_go_fits_a_phone_and_a_finger_confirms_its_point(app):
    app.start("go", options={"size": 13}, clock="600")
    for viewport in SIDEWAYS, UPRIGHT:
        app.resize(viewport)
        assert app.unseen(BOARD, STATUS, PASS, TOOLS) + app.too_wide() == []
    app.click("D4", kind="touch")
    app.find(".pf-ghost")
    assert app.count(".moves .move") == 0
    app.click("D4", kind="touch")
    app.find(".move", "D4")


def test_a_search_tree_unfolds(app):
    app.open("XO..X....", game="tictactoe")
    app.press("Tree")
    app.expect_count(".tree-node", 1)
    app.keys(Keys.END)
    app.find(".narration", "The best line is c1")


def test_a_puzzle_is_solved(app):
    app.go("puzzles")
    app.find(".command")
    app.find("[type=file]").send_keys(str(PUZZLES))
    app.click("g5", "g2")
    app.find(FINDING, "That is right")


def test_a_clubs_file_is_searched_by_a_position_that_is_set_up(app, tmp_path):
    club = tmp_path / "club.pgn"
    club.write_text('[White "Ann"] 1. e4 e5 1-0\n\n[White "Bo"] 1. d4 0-1\n')
    app.go("analyse")
    app.tap("select[name=game] [value=chess]")
    app.find("[type=file]").send_keys(str(club))
    app.find(".file h2", "2 games")
    app.press("Set up")
    app.drag("d2", "d4")
    app.find('[data-piece="d4"]')
    app.tap(".editor option[value=second]")
    app.find(".verdict-line", "Black to move")
    app.press("Search the file")
    app.find(".file h2", "1 game")
    app.tap(".games button", "Bo")
    app.find(".moves [aria-current]", "d4")


def test_a_tournament_and_a_training_run_are_watched(app, server):
    with events(server):
        app.go("watch")
        app.tap("a", "spring/cup")
        app.expect_count(".standings tbody tr", 4)
        app.driver.back()
        app.tap("a", "spring/training")
        app.expect_count(".curve polyline", 2)
        app.go("")
