"""On a phone, the board, the status and what was just tapped are in view together."""

import pytest
from browsing import SIDEWAYS, UPRIGHT
from playwright.sync_api import expect
from sitting import WALLS
from touring import BOARD, FINDING, PASS, STATUS, events, pass_twice

# Each side passes up a win again and again.
MISSED_WINS = "1 2 1 2 1 2 7 6 7 6 4 4 6 7 6 7"


@pytest.fixture(params=[UPRIGHT, SIDEWAYS], ids=["upright", "sideways"])
def phone(request, open_app):
    app = open_app(viewport=request.param, has_touch=True)
    app.prefer(engineOn=False, effort="0.25")
    return app


def tap(app, selector, status):
    """Scroll to something and tap it. It stays in view, with the board and `status`."""
    app.page.locator(selector).evaluate("(each) => each.scrollIntoView({ block: 'nearest' })")
    assert app.unseen(selector) == []
    app.page.locator(selector).tap()
    app.page.evaluate("new Promise(requestAnimationFrame)")
    assert app.unseen(BOARD, status, selector) == []


def test_the_lowest_mistake_and_trying_again_keep_the_board_in_view(phone):
    phone.open(MISSED_WINS, "review", "connect4")
    rows = phone.page.locator(".mistakes [data-ply]")
    expect(rows.nth(5)).to_be_attached()
    lowest = f'.mistakes [data-ply="{rows.last.get_attribute("data-ply")}"]'
    tap(phone, f"{lowest} > :first-child", FINDING)
    expect(rows.last).to_have_attribute("aria-current", "true")
    tap(phone, f"{lowest} > :last-child", FINDING)
    expect(phone.page.locator(FINDING)).to_contain_text("Find a better move")
    tap(phone, '.tools button:has-text("Try again")', FINDING)
    phone.click("3,6")
    expect(phone.page.locator(".finding .row button")).to_have_count(2)
    assert phone.unseen(BOARD, FINDING) == []


def test_go_is_passed_and_counted_and_every_tool_can_be_reached(phone):
    phone.start("go", position=WALLS, clock="600")
    assert phone.unseen(BOARD, STATUS, PASS, ".tools") == []
    pass_twice(phone)
    phone.page.locator('[data-mode="mark"] [data-cell="A3"]').tap()
    expect(phone.status).to_contain_text("White wins by 6")
    expect(phone.page.locator(".pf-faded")).to_have_count(0)
    assert phone.unseen(BOARD, STATUS, ".calls") == []

    phone.press("Analyse")
    phone.press("First position")
    tap(phone, f'.with-evalbar {PASS}[aria-disabled="false"]', ".evaluation")
    tap(phone, 'button:has-text("Annotate")', ".evaluation")
    tap(phone, '[aria-label="Rub out all marks"]', ".evaluation")


def test_standings_keep_their_numbers(phone, server):
    with events(server):
        phone.go("watch")
        phone.page.get_by_role("link", name="spring/cup").tap()
        row = ".standings tbody tr:has-text('rather_long_name')"
        phone.page.locator(row).evaluate("(row) => row.scrollIntoView({ block: 'center' })")
        headings = "Player", "Elo", "95% interval", "Score", "Won", "Drawn", "Lost", "Forfeited"
        assert phone.unseen(*(f'{row} [data-heading="{each}"]' for each in headings)) == []
        assert phone.too_wide() == []
        phone.go("")
