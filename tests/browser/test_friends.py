"""A friend by link, in two browsers: joining, agreeing, watching, and coming back."""

import re

from playwright.sync_api import expect
from serving import Server
from sitting import WALLS

# The browser itself reports the token's form, and each attempt to reach a server that is down.
EXPECTED = re.compile("401|net::ERR_|WebSocket connection to .* failed")


def join(host, friend, name=""):
    friend.page.goto(host.page.get_by_label("Link for your friend").input_value())
    friend.page.get_by_label("Your name").fill(name)
    friend.press("Join the game")


def answer(app, button, yes):
    app.press(button)
    app.page.get_by_role("dialog").get_by_role("button", name=yes, exact=True).click()


def test_two_friends_play_agree_and_play_again_while_another_watches(open_app):
    ann, bo, onlooker = open_app(), open_app(), open_app()
    ann.press("Chess")
    ann.page.get_by_label("By link").check()
    ann.page.get_by_label("Your name").fill("Ann")
    ann.press("15+10")
    ann.press("Start the game")
    expect(ann.status).to_contain_text("Waiting for a second player")
    join(ann, bo, "<b>Bo")
    expect(ann.page.locator(".player-bar.top")).to_contain_text(re.compile("<b>Bo.*15:00"))
    expect(bo.page.locator(".player-bar.bottom")).to_contain_text("Black · You")
    expect(bo.page.get_by_role("button", name=re.compile("Hint|Analyse"))).to_have_count(0)

    ann.press("Share")
    onlooker.page.goto(ann.page.get_by_label("Link for spectators").input_value())
    ann.press("Close")
    expect(ann.page.locator(".facts")).to_contain_text("1 spectator")
    ann.play("e2", "e4")
    expect(onlooker.moves).to_have_text(["e4"])
    expect(onlooker.page.locator(".pf-board")).to_have_attribute("data-mode", "view")

    ann.press("Undo")
    expect(bo.status).to_contain_text("Ann asks to take their move back")
    bo.press("Decline")
    expect(ann.page.locator(".offer")).to_have_count(0)
    ann.press("Undo")
    bo.press("Accept")
    expect(onlooker.moves).to_have_count(0)

    answer(bo, "Draw", "Offer")
    expect(ann.status).to_contain_text("<b>Bo offers a draw")
    ann.press("Accept")
    expect(onlooker.status).to_have_text("DrawBoth players agreed")
    assert b"1/2-1/2" in onlooker.download("Save")[1]
    ann.press("Rematch")
    bo.press("Accept")
    expect(bo.status).to_have_text("Your move")
    expect(ann.page.locator(".player-bar.bottom")).to_contain_text("Black · You")
    bo.page.close()
    expect(ann.page.locator(".player-bar.top")).to_contain_text("Away")


def test_a_premove_is_played_if_it_is_legal_and_can_be_withdrawn(open_app):
    ann, bo = open_app(), open_app()
    ann.start("chess", invite="second")
    join(ann, bo)

    def premove(app, *cells):
        for cell in cells:
            app.page.locator(f'[data-mode="premove"] [data-cell="{cell}"]').click()

    premove(bo, "d7", "d5")
    expect(bo.page.locator(".pf-premove")).to_have_count(2)
    ann.play("e2", "e4")
    expect(ann.moves).to_have_text(["e4", "d5"])
    premove(bo, "d8", "d5")  # onto a piece of its own, which may be taken
    ann.play("e4", "d5")
    expect(ann.moves).to_have_text(["e4", "d5", "exd5", "Qxd5"])
    expect(ann.page.get_by_role("img", name="Captured: black pawn")).to_be_visible()

    premove(bo, "a7", "a6", "h4")
    expect(bo.page.locator(".pf-premove")).to_have_count(0)
    premove(bo, "d5", "e4")
    ann.play("d1", "f3")
    expect(ann.moves.last).to_have_text("Qe4+")
    premove(bo, "a7", "a6")
    ann.play("f3", "e4")
    expect(ann.moves.last).to_have_text("a6")
    premove(bo, "h7", "h6")
    ann.play("e4", "a4")  # check, so the premove is dropped
    expect(bo.status).to_have_text("Your move")
    expect(bo.page.locator(".pf-premove")).to_have_count(0)
    expect(bo.moves).to_have_count(9)


def test_both_accept_a_count(open_app):
    ann, bo = open_app(), open_app()
    ann.start("go", position=WALLS, invite="second")
    join(ann, bo)
    for app in ann, bo:
        app.page.locator('[data-move="pass"][aria-disabled="false"]').click()
    ann.press("Accept the score")
    expect(bo.status).to_contain_text("Black accepts this score")
    bo.click("A3")
    expect(ann.status).to_contain_text("White wins by 6")
    ann.press("Accept the score")
    expect(bo.status).to_contain_text("Black accepts this score")
    bo.press("Accept the score")
    expect(ann.status).to_have_attribute("data-phase", "over")


def test_a_guest_has_one_game_and_a_move_waits_for_the_server(open_app, tmp_path):
    with Server(tmp_path, "--token", "open sesame") as server:
        ann, bo = open_app(server), open_app(server)
        ann.page.get_by_label("token").fill("open sesame")
        ann.press("Enter")
        ann.start("tictactoe", invite="first")
        join(ann, bo)
        expect(bo.status).to_have_text("Your move")
        expect(bo.page.locator("nav a")).to_have_count(0)
        server.kill()
        expect(bo.page.get_by_role("status")).to_contain_text("connection to the server is lost")
        bo.click("b2")
        server.start()
        expect(ann.moves).to_have_text(["b2"])
        bo.go("analyse")
        expect(bo.page.locator("main")).to_contain_text("admits you to its game only")
        for app in ann, bo:
            app.page.close()
            app.complaints = [said for said in app.complaints if not EXPECTED.search(said)]


def test_a_line_that_goes_silent_is_replaced(app):
    sockets = []

    def connect(route):
        far = route.connect_to_server()
        sockets.append(route)
        if len(sockets) == 1:
            far.on_message(lambda message: is_silent or route.send(message))

    is_silent = False
    app.page.route_web_socket("**/socket", connect)
    app.page.clock.install()
    app.page.reload()
    app.start("tictactoe")
    is_silent = True
    app.click("b2")
    app.page.clock.run_for(30_000)
    expect(app.moves).to_have_text(["b2"])
    assert len(sockets) > 1
