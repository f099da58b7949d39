"""Tours that between them stop at every screen and dialog of the web app.

A tour arranges a stop and yields its name, with whatever must be in view there on any phone.
"""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from dice_games import EINSTEIN
from playwright.sync_api import expect
from serving import Server
from sitting import WALLS
from support import ROOT

import plyforge as pf
from plyforge.learn.runs import Run

PUZZLES = ROOT / "tests" / "cases" / "verdicts" / "puzzles.pgn"
ANNOTATED = """[White "Wilhelmina Featherstonehaugh"] [Black "Bo"] [Event "Club night"]
1. e4 $1 {[%eval 0.3] [%cal Gg1f3] The centre.} e5 (1... c5 $6 2. Nf3 $2) 2. Nf3 Nc6 3. Nxe5 $4 a6
4. Qh5 Nf6 5. Qxh7 Nxh7 6. Bxa6 Ke3 *"""
LIFE_PROBLEM = "(;SZ[9]AB[ag:eg][eh][ei]AW[ah:dh][di]PL[B]MA[ah])"
TOKEN = "open sesame"
BOARD, STATUS, FINDING = ".frame", ".status", ".finding strong"
PASS, TOOLS, STEPPER = '[data-move="pass"]', ".tools", ".stepper"


def file_of(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def pass_twice(app):
    for count in 1, 2:
        app.page.locator(f'{PASS}[aria-disabled="false"]').click()
        expect(app.moves).to_have_count(count)


def dialog(app, button, name):
    """Stop at the dialog that a button opens."""
    app.page.get_by_role("button", name=button).first.click()
    app.page.locator("dialog[open]").wait_for()
    yield (name,)
    app.press("Close")


def play(app, server):
    app.prefer(engineOn=False)
    yield from dialog(app, "Chess", "new game")
    app.press("Go")
    app.page.get_by_label("A friend").check()
    app.press("10+30 byoyomi")
    yield "new game of go", "button.large"
    app.press("Start the game")
    app.play("D4")
    yield "go", BOARD, STATUS, PASS, TOOLS, ".clock"
    yield from dialog(app, "Resign", "resigning")

    app.start("go", position=WALLS)
    pass_twice(app)
    yield "counting", BOARD, STATUS, ".calls"
    app.press("Accept the score")
    expect(app.status).to_have_attribute("data-phase", "over")
    yield "game over", BOARD, STATUS, ".calls"

    app.start("shogi", clock="600+5")
    app.play("7g", "7f")
    yield "shogi", BOARD, STATUS, TOOLS, ".clock"
    app.start("connect4")
    app.play("4,6")
    yield "connect four", BOARD, STATUS, TOOLS
    app.start("chess", position="3r3k/4P3/8/8/8/8/8/K7 w - - 0 1")
    app.click("e7", "e8")
    yield "promotion", BOARD, STATUS, ".pf-options"

    app.go("")
    app.page.locator(".saved li").first.wait_for()
    yield ("home",)
    yield from dialog(app, "Rename", "renaming")
    app.go("play/123456")
    app.page.locator(".gate").wait_for()
    yield ("no such game",)


def friend(app, server):
    app.start("chess", invite="second", clock="900+10", names={"first": "Ann"})
    link = app.page.get_by_label("Link for your friend").input_value()
    yield "inviting", BOARD, STATUS, ".link .field", ".link button"
    yield from dialog(app, "Share", "sharing")
    own, cookies = app.page.url, app.page.context.cookies()

    app.page.context.clear_cookies()
    app.page.goto(link)
    app.page.get_by_label("Your name").fill("Wilhelmina Featherstonehaugh")
    yield "invited", BOARD, STATUS, ".invitation form"
    app.press("Join the game")
    expect(app.status).to_contain_text("White to move")
    app.press("Draw")
    app.press("Offer")
    app.page.locator(".offer").wait_for()

    app.page.goto("about:blank")
    app.page.context.add_cookies(cookies)
    app.page.goto(own)
    app.page.locator(".offer").wait_for()
    yield "an offer", BOARD, STATUS, ".calls"


def another_server(app, server):
    """This one asks for a token, and has a game with dice."""
    with TemporaryDirectory() as folder, Server(Path(folder), EINSTEIN, "--token", TOKEN) as other:
        app.page.goto("about:blank")
        app.url = other.url
        app.page.goto(other.url)
        app.page.get_by_label("token").fill(TOKEN)
        yield ("the token",)
        app.press("Enter")
        app.start("einstein.py")
        app.page.locator(".pf-dice .pf-die").wait_for()
        yield "dice", BOARD, ".pf-dice", STATUS, TOOLS
        app.prefer(engineOn=False)
        app.open("1 2 3 4 5 6 1 2 3 4 5 6", game="einstein.py")
        expect(app.page.locator(".evaluation")).to_contain_text("Dice to roll")
        yield "choosing a roll", BOARD, ".evaluation", ".board-actions"
        app.start("tictactoe", invite="second")
        link = app.page.get_by_label("Link for your friend").input_value()
        app.page.context.clear_cookies()
        app.page.goto(link)
        app.status.wait_for()
        app.go("analyse")
        app.page.locator(".gate").wait_for()
        yield ("a guest",)
        app.page.close()
    app.complaints = [said for said in app.complaints if "401" not in said]  # the token's form


def analyse(app, server):
    app.go("analyse")
    app.page.locator("select[name=game]").select_option("go")
    yield ("opening a record",)
    app.open(ANNOTATED, game="chess")
    expect(app.page.locator("button.line:enabled")).to_have_count(3)
    app.moves.first.click()
    expect(app.page.locator("button.line:enabled")).to_have_count(3)
    yield "analysis", BOARD, ".evaluation", STEPPER
    app.prefer(engineOn=False)
    app.press("Dismiss this notice")
    app.press("Annotate")
    app.press("Blue pen")
    yield "notes and marks", BOARD, ".evaluation", STEPPER
    yield from dialog(app, "Export", "exporting")

    app.press("Set up")
    expect(app.page.locator(".verdict-line")).to_contain_text("to move")
    yield "setting up chess", BOARD, ".verdict-line", ".pieces", TOOLS
    app.go("editor/shogi")
    expect(app.page.locator(".hand")).to_have_count(2)
    expect(app.page.locator(".verdict-line")).to_contain_text("to move")
    yield "setting up shogi", BOARD, ".verdict-line", TOOLS

    app.open(LIFE_PROBLEM)
    app.press("Life")
    expect(app.page.locator(".life .lines")).to_contain_text("alive")
    yield "life and death", BOARD, ".life-verdict", STEPPER


def tree(app, server):
    app.prefer(engineOn=False)
    app.open("44", game="connect4")
    app.press("Tree")
    expect(app.page.locator(".tree-node")).to_have_count(1)
    app.press("Last move")
    app.press("Previous move")
    yield "alpha-beta", BOARD, ".commentary", STEPPER, ".player"
    app.page.get_by_label("Search").select_option("mcts")
    expect(app.page.locator(".tree-card .facts")).to_contain_text("simulations")
    app.page.get_by_label("Step", exact=True).fill("30")
    app.page.locator(".terms").first.wait_for()
    yield "monte carlo", BOARD, ".commentary", STEPPER, ".player"


def review(app, server):
    app.go("review")
    app.page.get_by_label("Effort").select_option("3")
    yield ("choosing a review",)
    yield from dialog(app, "Networks", "networks")
    app.open(ANNOTATED, "review", "chess")
    expect(app.page.locator(".gate")).to_contain_text(" moves")
    yield ("reviewing",)
    app.press("Cancel")
    app.page.get_by_label("Effort").select_option("0.25")
    yield ("no review",)
    app.press("Review")
    app.page.locator(".finding .better").wait_for()
    yield "review", BOARD, FINDING, STEPPER
    app.press("Try again")
    yield "trying again", BOARD, FINDING, ".finding .row"
    yield from dialog(app, "Redo", "reviewing again")


def puzzles(app, server):
    app.go("puzzles")
    app.page.locator("[type=file]").set_input_files(PUZZLES)
    app.click("g5", "h4")
    app.page.locator(".wrong").wait_for()
    yield "a wrong answer", BOARD, FINDING, ".wrong", ".finding .row"
    app.click("g5", "g2")
    app.page.locator(".better").wait_for()
    yield "a solution", BOARD, FINDING, ".finding .row"
    for cells in ("d8", "h4"), ("g5", "g2"):
        app.press("Next puzzle")
        app.click(*cells)
    app.press("Next puzzle")
    app.page.locator(".gate").wait_for()
    yield ("no more puzzles",)
    app.go("puzzles")
    app.page.locator(".saved li").wait_for()
    yield ("puzzles",)


def club(app, server):
    app.prefer(engineOn=False)
    app.go("analyse")
    won = '[White "Réti, Richard"] [Black "Bo"] [Date "1924.03.22"] 1. e4 e5 2. Nf3 1-0\n\n'
    games = f"{ANNOTATED}\n\n{won * 50}1. e4 c5 0-1\n\n1. e4 e6 1/2-1/2\n\n1. d4 0-1"
    app.page.locator("[type=file]").set_input_files(file_of("club.pgn", games))
    expect(app.page.locator(".file h2")).to_have_text("54 games")
    expect(app.page.locator(".unfinished")).to_be_empty()
    app.page.locator(".faults summary").click()
    app.page.locator(".faults li").wait_for()
    yield ("a club's file",)
    app.page.locator(".games button").nth(1).click()
    app.press("First position")
    expect(app.page.locator(".file-moves tbody th")).to_have_text(["e4", "d4"])
    app.page.locator(".file-moves").scroll_into_view_if_needed()
    yield "opening explorer", BOARD, ".evaluation", STEPPER


@contextmanager
def events(server):
    """A tournament and a training run, in the folder that the server watches."""
    folder = server.folder / "watched" / "spring"
    (folder / "training").mkdir(parents=True)
    names = "Ann", "Bo", "alphabeta_with_a_rather_long_name", "Di"
    players = [f"random:name={name}" for name in names]
    pf.tournament("tictactoe", players, games=4, seed=1, out=folder / "cup")
    Run(folder / "training", "self-play", "tictactoe", {}).save_settings()
    metrics = [
        {"iteration": n, "policy_loss": 2 / n, "elo": 40 * n, "elo_low": 0, "elo_high": 70 * n}
        for n in range(1, 6)
    ]
    lines = [f"{json.dumps(each)}\n" for each in metrics]
    (folder / "training" / "metrics.jsonl").write_text("".join(lines))
    try:
        yield
    finally:
        shutil.rmtree(folder)


def watch(app, server):
    with events(server):
        app.go("watch")
        app.page.get_by_role("link", name="spring/cup").wait_for()
        yield ("watch",)
        app.page.get_by_role("link", name="spring/cup").click()
        app.page.locator(".games li").first.wait_for()
        yield ("a tournament",)
        app.go("watch")
        app.page.get_by_role("link", name="spring/training").click()
        app.page.locator(".curve").first.wait_for()
        yield ("a training run",)
        app.go("")


TOURS = [play, friend, another_server, analyse, tree, review, puzzles, club, watch]
