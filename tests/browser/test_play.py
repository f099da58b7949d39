"""The Play screen as a visitor uses it, through a reload and a killed server."""

import re

from playwright.sync_api import expect
from serving import Server
from sitting import WALLS

import plyforge as pf


def test_the_form_offers_ratings_and_says_what_plays_at_each(app):
    page = app.page
    app.press("Chess")
    about = page.locator("form.setup small[role=status]")
    expect(about).to_be_hidden()
    page.get_by_label("Strength").select_option(label="Rated 1500")
    expect(about).to_have_text("Rated 1500 uses a blend of levels 3 and 4.")
    page.get_by_role("radio", name="Black").check()
    app.press("Start the game")
    expect(app.moves).to_have_count(1)
    expect(page.locator(".player-bar.top")).to_contain_text("Rated 1500")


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
    expect(page.locator(".list li")).to_contain_text("Level 2 won")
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
    expect(page.locator(".fault-text")).to_have_text("On 5x5 a fixed handicap needs at least 7x7")
    app.press("Start the game")
    expect(page.locator("form:invalid")).to_be_visible()
    page.get_by_label("Board size").fill("9")
    expect(page.locator("form:valid")).to_be_visible()
    page.get_by_label("Komi").fill("200")
    expect(page.locator("form:invalid")).to_be_visible()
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


def second_click(app):
    """The second half of a double click, wherever the mouse is."""
    app.page.mouse.down(click_count=2)
    app.page.mouse.up(click_count=2)


def test_a_double_click_is_one_action(app):
    page = app.page
    page.get_by_role("button", name="Connect Four").dblclick()
    page.get_by_label("A friend").check()
    expect(page.locator("dialog")).to_have_count(1)
    app.press("Start the game")
    app.play("4,6")
    second_click(app)
    app.play("1,1")
    expect(app.moves).to_have_text(["4", "1"])

    app.go("")
    expect(app.status).to_have_count(0)
    app.start("go", position=WALLS)
    passing = page.locator('[data-move="pass"][aria-disabled="false"]')
    passing.click()
    expect(app.status).to_contain_text("White to move")
    second_click(app)
    passing.click()
    page.get_by_role("button", name="Accept the score").hover()
    second_click(app)
    app.click("A3")
    expect(app.status).to_contain_text("White wins by 6")
    expect(app.status).to_have_attribute("data-phase", "counting")


def test_a_paused_game_stays_paused(open_app, tmp_path):
    with Server(tmp_path) as server:
        app = open_app(server)
        app.start("tictactoe", clock="600")
        app.play("b2")
        app.play("a1")
        app.press("Pause")
        expect(app.status).to_have_text("Paused")
        clocks = app.page.get_by_role("timer").all_inner_texts()
        app.page.goto("about:blank")
        server.kill()
        server.start()
        app.page.go_back()
        expect(app.status).to_have_text("Paused")
        expect(app.page.get_by_role("timer")).to_have_text(clocks)
        app.press("Continue")
        expect(app.status).to_have_text("X to move")
        app.page.close()


def test_a_preset_sets_the_clock_and_blacks_first_move_is_free(app):
    page = app.page
    app.press("Chess")
    page.get_by_label("A friend").check()
    app.press("1+0")
    page.get_by_label("Minutes").fill("0")
    expect(page.locator("form:invalid")).to_be_visible()
    app.press("10+30 byoyomi")
    expect(page.get_by_role("button", pressed=True)).to_have_text("10+30 byoyomi")
    app.press("Start the game")
    expect(page.locator(".facts")).to_contain_text("10+30 byoyomi")
    app.play("e2", "e4")
    app.play("e7", "e5")
    expect(page.get_by_role("timer", name="White's clock")).not_to_have_text("10:00")
    expect(page.get_by_role("timer", name="Black's clock")).to_have_text("10:00")


def test_the_cursor_keeps_the_arrows_while_it_is_not_ones_turn(app):
    app.start("tictactoe", first="level-1", second="level-1")
    expect(app.moves.first).to_be_attached()
    app.press("Pause")
    for key in "b", "ArrowLeft":
        app.page.keyboard.press(key)
    expect(app.page.locator(".pf-speech")).to_contain_text("a2")
    expect(app.page.get_by_role("button", name="Back to the game")).to_be_hidden()
    for key in "Escape", "ArrowLeft":
        app.page.keyboard.press(key)
    expect(app.page.get_by_role("button", name="Back to the game")).to_be_visible()
    app.page.reload()  # the address holds the move
    expect(app.page.get_by_role("button", name="Back to the game")).to_be_visible()


def test_a_hint_ends_with_the_game_and_a_rematch_changes_sides(app):
    app.start("tictactoe", second="level-1")
    app.press("Hint")
    expect(app.status).to_contain_text("Hint: ")
    app.press("Resign")
    app.page.get_by_role("dialog").get_by_role("button", name="Resign").click()
    expect(app.status).to_have_text("O winsX resigned")
    expect(app.page.locator(".pf-hint > *")).to_have_count(0)
    app.press("Rematch")
    expect(app.moves).to_have_count(1)
    expect(app.page.locator(".player-bar.bottom")).to_contain_text("YouO")


def test_captures_are_seen_and_heard_unless_sounds_are_off(app):
    listen = """() => {
      window.pitches = [];
      const start = OscillatorNode.prototype.start;
      OscillatorNode.prototype.start = function (when) {
        pitches.push(this.frequency.value);
        start.call(this, when);
      };
    }"""

    def sound_of(*cells):
        app.play(*cells)
        return app.page.evaluate("pitches.splice(0)")

    app.page.evaluate(listen)
    app.start("checkers")
    move = sound_of("11", "15")
    assert sound_of("22", "18") == move != []
    assert sound_of("15", "22") not in (move, [])
    app.press("Sounds")
    assert sound_of("25", "18") == []
    captured = app.page.locator(".captured")
    expect(captured).to_have_count(2)
    app.press("Previous move")
    expect(captured).to_have_count(1)
    expect(captured).to_have_accessible_name("Captured: white man")


def test_a_link_to_a_game_that_is_gone_says_so(app):
    app.go("play/123456")
    expect(app.page.locator("main")).to_contain_text("You have no such game")
