"""The Play screen as a visitor uses it, through a reload and a killed server."""

import re

from playwright.sync_api import expect
from serving import Server

import plyforge as pf


def test_a_game_against_a_level_from_the_form_to_the_record(app):
    page = app.page
    app.press("Chess")
    page.get_by_label("Strength").select_option("level-2")
    page.get_by_role("radio", name="Black").check()
    page.get_by_label("Increment").check()
    page.get_by_label("Minutes").fill("120")
    app.press("Start the game")
    expect(app.moves).to_have_count(1)
    expect(page.locator(".player-bar.bottom")).to_contain_text(
        re.compile(r"You.*Black.*[12]:\d\d:\d\d")
    )
    app.play("g8", "f6")
    expect(app.moves).to_have_count(3)
    expect(page.get_by_role("log")).to_contain_text("Black: knight g8 to f6")

    played = app.moves.all_inner_texts()
    page.reload()
    expect(app.moves).to_have_text(played)
    app.press("Hint")
    expect(page.locator(".pf-hint .pf-arrow")).to_be_attached()
    app.press("Flip the board")
    expect(page.locator(".player-bar.bottom")).to_contain_text("Level 2")
    app.press("Undo")
    expect(app.moves).to_have_count(1)
    app.press("Resign")
    page.get_by_role("dialog").get_by_role("button", name="Resign").click()
    expect(app.status).to_contain_text("White wins")

    name, contents = app.download("Save")
    [record] = pf.parse_records(contents.decode())
    assert (name, record.players) == ("chess-level-2-you.pgn", ("Level 2", "You"))
    assert (record.start.labels(record.moves), record.outcome.winner) == (played[:1], "first")

    page.get_by_role("link", name="Play", exact=True).click()
    expect(page.locator(".list li")).to_contain_text("White wins")
    app.press("Delete Level 2 – You")
    app.press("Delete")
    expect(page.locator(".list li")).to_have_count(0)


def test_go_takes_its_options_from_the_form_and_a_refusal_keeps_them(app):
    page = app.page
    app.press("Go")
    page.get_by_label("A friend").check()
    page.locator("[name=second]").fill("<i>Bo")
    page.get_by_label("Byoyomi").check()
    page.get_by_label("Minutes").fill("")
    page.get_by_label("No clock").check()
    page.get_by_label("Board size").fill("5")
    page.get_by_label("Handicap").fill("2")
    app.press("Start the game")
    expect(page.locator(".fault-text")).to_contain_text("needs at least 7x7")
    page.get_by_label("Board size").fill("9")
    page.get_by_label("Komi").fill("-3.5")
    app.press("Start the game")
    expect(page.locator(".facts")).to_contain_text("komi -3.5")
    expect(page.locator("[data-piece]")).to_have_count(2)
    expect(app.status).to_contain_text("White to move")
    expect(page.locator(".player-bar.active")).to_contain_text("<i>Bo")


def test_a_game_is_played_and_looked_through_by_keyboard_alone(app):
    keyboard = app.page.keyboard
    app.page.get_by_role("button", name="Tic-tac-toe").press("Enter")
    app.page.get_by_label("Computer").press("ArrowRight")
    keyboard.press("Enter")
    app.status.wait_for()
    keyboard.press("b")
    keyboard.press("Enter")
    expect(app.page.get_by_role("log")).to_contain_text("X: ")
    keyboard.press("Home")
    expect(app.page.locator("[data-piece]")).to_have_count(0)
    keyboard.press("End")
    expect(app.page.locator("[data-piece]")).to_have_count(1)
    keyboard.press("u")
    expect(app.moves).to_have_count(0)


def test_quick_steps_back_add_up_and_the_way_to_the_game_is_shown(app):
    app.start("chess", position="4k3/8/8/3r4/8/8/3Q4/4K3 w - - 0 1")
    app.play("d2", "d5")
    app.play("e8", "e7")
    expect(app.page.locator(".player-bar.bottom")).to_contain_text("+9")
    app.page.get_by_label("Previous move").evaluate("(back) => { back.click(); back.click(); }")
    expect(app.page.locator('[data-piece="d2"]')).to_be_attached()
    app.press("Back to the game")
    app.play("d5", "d4")


def test_a_game_behind_a_token_outlives_a_killed_server(open_app, tmp_path):
    with Server(tmp_path, "--token", "open sesame") as server:
        app = open_app(server)
        app.page.get_by_label("token").fill("open sesame")
        app.press("Enter")
        app.start("tictactoe")
        app.play("b2")
        server.kill()
        expect(app.page.get_by_role("status")).to_contain_text("connection to the server is lost")
        server.start()
        expect(app.page.get_by_role("status")).to_be_empty()
        app.play("a1")
        expect(app.moves).to_have_text(["b2", "a1"])
        app.page.close()
    # The browser itself reports the token's form, and each attempt to reach a server that is down.
    expected = re.compile("401|net::ERR_|WebSocket connection to .* failed")
    app.complaints = [said for said in app.complaints if not expected.search(said)]


def test_a_phone_gets_the_whole_board_and_a_theme_that_is_remembered(open_app):
    app = open_app(viewport={"width": 360, "height": 640}, color_scheme="dark")
    app.start("chess", clock="600")
    assert app.page.locator(".frame").bounding_box()["width"] == 360
    assert app.page.evaluate("document.documentElement.scrollWidth") == 360
    body = app.page.locator("body")
    expect(body).to_have_css("background-color", "rgb(22, 23, 25)")
    app.press("Switch between light and dark")
    app.page.reload()
    expect(body).to_have_css("background-color", "rgb(241, 238, 232)")


def test_a_link_to_a_game_that_is_gone_says_so(app):
    app.go("play/123456")
    expect(app.page.locator("main")).to_contain_text("You have no such game")
