"""Games with dice in the browser: the die under the board, and rolls in the list of moves."""

import re

import pytest
from dice_games import EINSTEIN, PIG
from playwright.sync_api import expect
from serving import Server

import plyforge as pf

SET_UP = "1 2 3 4 5 6 1 2 3 4 5 6"
LUCKY_GAME = "roll 1 roll 6 roll 3 roll 1 roll 2 hold roll 6 roll 6"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dice")
    with Server(folder, f"{PIG}:goal=10", EINSTEIN, "--watch", folder) as running:
        yield running


def tray(app):
    return app.page.locator(".pf-dice strong")


def move_the_rolled_cube(app):
    """White's, at the start. Every cube can step diagonally."""
    number = tray(app).inner_text()[-1]
    state = pf.game(EINSTEIN).start().play_all(re.findall(r"\d", "".join(rolls(app))))
    assert state.last_move == number
    move = state.legal_moves()[0]
    app.play(move[:2], move[2:])


def rolls(app):
    return app.page.locator(".moves .roll").all_text_contents()


def test_a_game_against_a_bot_shows_each_roll_and_keeps_it(app):
    app.start("einstein.py", second="level-1")
    expect(tray(app)).to_have_text(re.compile(r"White rolled \d"))
    expect(app.page.locator(".pf-dice .pf-die circle")).to_have_count(
        int(tray(app).inner_text()[-1])
    )
    expect(app.page.locator(".plies.across .roll")).to_have_count(12)
    move_the_rolled_cube(app)
    expect(app.moves).to_have_count(17)
    expect(app.page.locator(".plies.second .move")).to_have_text(
        [re.compile("Rolled"), re.compile("[a-e]")]
    )
    thrown = rolls(app)
    app.press("Undo")
    expect(app.moves).to_have_count(13)
    app.page.reload()
    expect(app.moves).to_have_count(13)
    move_the_rolled_cube(app)
    expect(app.moves).to_have_count(17)
    assert rolls(app) == thrown


def test_friends_see_the_same_die(open_app):
    ann, bo = open_app(), open_app()
    ann.start("pig.py", invite="second")
    bo.page.goto(ann.page.get_by_label("Link for your friend").input_value())
    bo.press("Join the game")
    expect(ann.status).to_contain_text("Your move")
    ann.press("roll")
    expect(tray(ann)).to_have_text(re.compile(r"First rolled \d"))
    expect(tray(bo)).to_have_text(tray(ann).inner_text())
    expect(bo.page.locator(".plies.first .move")).to_have_text(["roll", *rolls(ann)])


def test_analysis_picks_an_outcome_or_rolls(app):
    page = app.page
    app.open(SET_UP, game="einstein.py")
    expect(page.locator(".evaluation")).to_contain_text("Dice to roll")
    expect(page.get_by_role("button", name="Tree")).to_have_count(0)
    app.press("5 16.7%")
    expect(tray(app)).to_have_text("White rolled 5")
    expect(page.locator(".evaluation")).to_contain_text("Forecast")
    app.click("d1", "c2")
    app.press("Roll the dice")
    expect(tray(app)).to_have_text(re.compile(r"Black rolled \d"))
    expect(page.get_by_role("button", name="Roll the dice")).to_have_count(0)


def test_a_review_shows_luck_apart_from_mistakes(app):
    page = app.page
    app.open(LUCKY_GAME, "review", "pig.py")
    expect(page.locator(".finding")).to_contain_text("6. hold?")
    expect(page.locator(".luck")).to_have_text([re.compile(r"Luck [+−]\d+%")] * 2)
    page.locator(".swing button").first.click()
    expect(page.locator(".finding")).to_contain_text(re.compile("Second rolled 1.*That is luck"))
    expect(page.locator(".finding .proof")).to_have_count(0)


def test_a_tournaments_game_is_replayed_with_its_rolls(server, app):
    cup = pf.tournament(EINSTEIN, ["random", "first"], games=1, seed=1, out=server.folder / "cup")
    app.prefer(engineOn=False)
    app.go("watch")
    app.page.get_by_role("link", name="cup").click()
    app.page.locator(".games button").click()
    plies = [f"Rolled {move}" if move.isdigit() else move for move in cup.games[0].moves]
    expect(app.moves).to_have_text(plies)
