"""The Analyse and Review screens."""

from browsing import App
from playwright.sync_api import expect

import plyforge as pf

MARKUP = "<img src=x onerror=alert(1)>"
RECORD = f'[White "{MARKUP}"] [Black "Bo"] 1. e4 {{{MARKUP}}} e5 (1... c5 2. Nf3) 2. Nf3 *'


def test_a_record_is_walked_and_added_to_and_its_markup_stays_text(app):
    page = app.page
    app.open(RECORD)
    current = page.locator(".moves [aria-current]")
    expect(page.locator(".comment")).to_have_text(MARKUP)
    expect(page.locator(".facts")).to_contain_text(MARKUP)
    expect(page.locator(".evaluation .forecast")).to_be_visible()
    expect(page.locator(".pf-candidates .pf-arrow")).to_have_count(3)
    page.get_by_role("switch", name="Analysis").uncheck()
    expect(page.locator(".pf-candidates .pf-arrow")).to_have_count(0)
    for key in "ArrowRight", "ArrowRight", "ArrowDown":
        page.keyboard.press(key)
    expect(current).to_have_text("1… c5")
    expect(page.locator('[data-piece="c5"]')).to_be_attached()
    app.play("c2", "c3")
    expect(current).to_have_text("2. c3")
    page.reload()
    expect(current).to_have_text("2. c3")
    twin = App(page.context.new_page(), page.url)
    twin.press("Previous move")
    expect(twin.page.locator('[data-piece="c2"]')).to_be_attached()
    twin.play("d2", "d4")
    twin.page.close()
    app.press("Previous move")
    expect(page.locator(".moves")).to_contain_text("2. d4")
    app.press("Export")
    _, contents = app.download("Save the record")
    assert "(1... c5 2. Nf3 (2. c3) (2. d4))" in " ".join(contents.decode().split())
    assert page.locator("main img").count() == 0


def test_a_proof_is_marked_and_its_line_can_be_seen_and_played(app):
    app.open("k7/8/2K5/8/8/8/8/7R w - - 0 1")
    expect(app.page.locator(".evaluation .proof")).to_contain_text("White wins in 2")
    expect(app.page.get_by_role("meter")).to_have_attribute("aria-valuenow", "100")
    mate = app.page.locator(".line").first.locator("[data-length='3']")
    mate.hover()
    expect(app.page.locator(".pf-check")).to_be_attached()
    app.page.get_by_role("meter").hover()
    expect(app.page.locator(".pf-check")).to_have_count(0)
    mate.click()
    expect(app.page.locator(".evaluation")).to_contain_text("checkmate")


def test_a_file_is_opened_and_bad_input_is_explained(app):
    page = app.page
    app.prefer(engineOn=False)
    app.open("no position")
    expect(page.locator(".fault-text")).to_contain_text("Bad position")

    def upload(contents):
        file = {"name": "games.pgn", "mimeType": "text/plain", "buffer": contents}
        page.locator("[type=file]").set_input_files(file)

    upload(b" " * 1_000_001)
    expect(page.locator(".fault-text")).to_contain_text("the file is empty")
    upload(b'[White "Ann"] 1. e4 *\n\n[White "Bo"] 1. d4 Ke3 *')
    page.get_by_role("button", name="Bo").click()
    expect(app.moves).to_have_text(["d4"])
    expect(page.locator(".record-notices")).to_contain_text("Ke3")


def test_a_game_is_reviewed_tried_again_and_exported(app):
    page = app.page
    app.go("review")
    page.get_by_label("Effort").select_option("3")  # time for a proof, however busy the machine
    app.start("tictactoe")
    for cell in ["b2", "b1", "a1", "c3", "a2", "c2", "a3"]:
        app.play(cell)
    app.press("Review")
    finding = page.locator(".finding")
    expect(finding).to_contain_text("1... b1?? Blunder")
    expect(page.locator(".mistakes li")).to_contain_text(["draw to loss"])
    expect(page.locator(".accuracies")).to_contain_text("100% accuracy")
    expect(page.locator(".graph circle")).to_have_count(1)
    finding.locator(".better .move").nth(1).click()
    expect(page.locator("[data-piece]")).to_have_count(3)

    app.press("Try again")
    app.click("a2")
    expect(finding).to_contain_text("Not that one")
    finding.get_by_role("button", name="Try again").click()
    app.click("c3")
    expect(finding.locator(".good")).to_be_visible()

    page.reload()
    [record] = pf.parse_records(app.download("Record")[1].decode())
    assert record.root.main_line()[1].marks == (4,)
    name, report = app.download("Report")
    assert name.endswith(".html")
    assert b"<svg" in report
