from playwright.sync_api import expect
from support import ROOT

SAMPLE = ROOT / "tests" / "cases" / "verdicts" / "puzzles.pgn"


def test_a_missed_puzzle_comes_back_and_a_reload_loses_nothing(app):
    page, card = app.page, app.page.locator(".finding")
    page.get_by_role("link", name="Puzzles").click()
    page.locator("input[type=file]").set_input_files(SAMPLE)
    expect(card).to_contain_text("Black to move")
    app.click("g5", "h4")
    expect(card).to_contain_text("Qh4 is not the answer")
    page.reload()
    expect(card).to_contain_text("Qh4 is not the answer")
    app.click("g5", "g2")
    expect(card).to_contain_text("The answer is Qxg2")
    expect(card).to_contain_text("It loses a queen.")
    page.keyboard.press("ArrowRight")
    page.reload()
    expect(card.locator(".better .move").nth(1)).to_have_attribute("aria-current", "true")
    page.get_by_role("button", name="Next puzzle").dblclick()

    expect(card).to_contain_text("Puzzle 2")
    app.click("d8", "h4")
    expect(card).to_contain_text("That is right")
    page.keyboard.press("n")
    expect(card).to_contain_text("Puzzle 1, again")
    app.click("g5", "g2")
    expect(card).to_contain_text("It comes back in 20 hours")
    app.press("Next puzzle")
    expect(page.locator(".gate")).to_contain_text("1 puzzle will come back")
    page.get_by_role("link", name="All your puzzles").click()
    expect(page.locator(".saved li")).to_contain_text("2 puzzles · 1 done · 1 to repeat")


def test_a_problem_shows_its_marks_and_no_commands(app):
    problem = b'[FEN "7k/8/6K1/8/8/8/8/R7 w"] {[%csl Rh8] Mate.} 1. Ra8# {[%eval #1] Yes.} *'
    card, marks = app.page.locator(".finding"), app.page.locator(".pf-markup")
    app.go("puzzles")
    file = {"name": "mates.pgn", "mimeType": "text/plain", "buffer": problem}
    app.page.locator("input[type=file]").set_input_files(file)
    expect(card.locator("p")).to_have_text("Mate.")
    expect(marks).to_have_count(1)
    app.click("a1", "a8")
    expect(card.locator("p")).to_have_text("Yes.")
    expect(marks).to_have_count(0)


def test_a_file_of_games_is_refused_with_advice(app):
    app.go("puzzles")
    file = {"name": "games.pgn", "mimeType": "text/plain", "buffer": b"1. e4 e5 *"}
    app.page.locator("input[type=file]").set_input_files(file)
    expect(app.page.locator(".fault-text")).to_contain_text("This file has no puzzles")


def test_a_review_shows_what_is_lost_and_plays_the_reply(app):
    app.open("1. e4 e5 2. Nf3 Nc6 3. Nxe5 a6 *", "review")
    app.page.locator(".mistakes button", has_text="3. Nxe5").click()
    card = app.page.locator(".finding")
    expect(card).to_contain_text("It loses a knight for a pawn.")
    expect(app.page.locator("[data-piece]")).to_have_count(32)
    card.locator(".reply .move").last.click()
    expect(app.page.locator("[data-piece]")).to_have_count(30)
