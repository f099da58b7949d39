"""Life and death in Analyse."""

from playwright.sync_api import expect

STRAIGHT_THREE = "(;SZ[9]AB[ag:eg][eh][ei]AW[ah:dh][di]PL[B])"


def test_a_chosen_chain_is_solved_and_followed_through_a_refutation(app):
    page, verdict = app.page, app.page.locator(".life-verdict")
    app.prefer(engineOn=False)
    app.open(STRAIGHT_THREE)
    app.press("Life")
    app.click("A2")
    expect(verdict).to_contain_text("A2: deadBlack plays B1")
    expect(page.locator('[data-shape="cross"]')).to_have_count(2)
    page.locator(".life .line", has_text="C1 alive B1").click()
    expect(app.moves).to_have_count(2)
    expect(verdict).to_contain_text("A2: aliveBlack cannot change it")
    page.reload()
    expect(verdict).to_contain_text("A2: aliveBlack cannot change it")
    app.press("Choose another stone")
    app.click("E3")
    expect(verdict).to_contain_text("E3: not provenThe position is open")
    app.press("Life")
    expect(verdict).to_be_hidden()
    app.play("G7")
