from playwright.sync_api import expect


def test_a_search_unfolds_with_its_cuts_or_its_visits(app):
    app.prefer(engineOn=False)
    app.open("XO..X....", game="tictactoe")
    app.press("Tree")
    page, nodes = app.page, app.page.locator(".tree-node")
    expect(nodes).to_have_count(1)
    app.press("Next move")
    expect(nodes).to_have_count(2)
    expect(page.locator("[data-piece]")).to_have_count(4)
    page.keyboard.press("End")
    expect(page.locator(".narration")).to_contain_text("The best line is c1")
    expect(page.locator('.tree-node[data-kind="cut"]').first).to_be_attached()
    nodes.first.click()
    expect(page.locator("[data-piece]")).to_have_count(3)

    page.get_by_label("Search").select_option("mcts")
    expect(page.locator(".tree-card .facts")).to_contain_text("simulations")
    app.press("Play")
    expect(nodes.nth(2)).to_contain_text("visit")
    page.get_by_role("link", name="Back to the analysis").click()
    expect(page.get_by_role("button", name="Tree")).to_be_visible()
