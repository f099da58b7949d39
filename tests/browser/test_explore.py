import re
from urllib.parse import urlencode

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


def open_tree(app, position="44", **view):
    app.prefer(engineOn=False)
    app.open(position, game="connect4")
    app.press("Tree")
    expect(app.page.locator(".tree-node")).to_have_count(1)
    if view:
        app.page.goto(f"{app.page.url.partition('?')[0]}?{urlencode(view)}")
    return app.page, app.page.locator(".narration"), app.page.locator(".tree-card .facts")


def test_the_sides_have_the_names_that_the_board_gives_them(app):
    page, words, title = open_tree(app)
    expect(words).to_have_text("Red moves at the start, and wants the highest value.")
    expect(title).to_contain_text("Values are for Red.")
    app.press("Next move")
    expect(words).to_contain_text("Yellow moves after")
    assert not re.search(r"\b[XO]\b", page.locator(".explorer").inner_text())


def test_switching_pruning_off_keeps_the_depth_and_compares_the_work(app):
    page, words, title = open_tree(app, depth=5)
    expect(title).to_contain_text("Depth 5: ")
    page.get_by_label("Pruning").uncheck()
    expect(title).to_contain_text("Depth 5 needs more than")
    expect(page.locator(".works li")).to_have_text(
        [re.compile(r"Pruning \+ Move ordering \+ Table: \d"), re.compile(r"Table: over \d")]
    )
    app.press("Last move")
    expect(words).to_contain_text("unfinished")


def test_a_slow_click_counts_while_the_search_plays(app):
    page, *_ = open_tree(app, depth=3, pruning="off")
    count = page.locator(".player small")
    app.press("Play")
    page.get_by_role("button", name="Pause").locator("svg").hover()
    page.mouse.down()
    expect(count).not_to_have_text(count.inner_text())
    page.mouse.up()
    app.press("Play")
    expect(page.locator("[data-piece]")).not_to_have_count(2)
    page.locator(".search-tree").evaluate(
        "tree => { tree.scrollBy = () => {}; tree.scrollTo(0, 0) }"
    )
    box = page.locator(".search-tree").bounding_box()
    page.mouse.click(box["x"] + 40, box["y"] + 30, delay=400)
    expect(page.locator(".tree-node[aria-current]")).to_contain_text("Start")
    expect(page.locator("[data-piece]")).to_have_count(2)


def test_a_cut_names_alpha_beta_and_its_causes_and_a_reload_stays_there(app):
    page, words, _ = open_tree(app, depth=2)
    app.press("Last move")
    for _ in range(3):
        app.press("Previous move")
    cut = re.compile(
        r"Cut: α \(.\d+\) .* β \(.\d+\).* α comes from Red's choice of \d at the start"
    )
    for _ in "before", "after the reload":
        expect(words).to_have_text(cut)
        expect(page.locator(".tree-node[data-cause]")).to_have_count(2)
        page.reload()


def test_folded_branches_do_not_look_like_a_value(app):
    page, _, title = open_tree(app, depth=4)
    expect(title).to_contain_text("Depth 4")
    app.press("Last move")
    folded = page.locator(".search-tree li > small")
    expect(folded.first).to_be_attached()
    assert all(re.fullmatch(r"\d+ branch(es)? folded", text) for text in folded.all_inner_texts())


def test_monte_carlo_shows_the_terms_that_chose_a_branch(app):
    page, words, _ = open_tree(app, search="mcts", simulations=30, step=8)
    expect(words).to_contain_text(re.compile(r"Red picks \d \(win rate 1.00 \+ exploration 1.97"))
    chosen = page.locator(".terms tbody tr").first
    expect(chosen.locator("td")).to_have_text(["1", "1.00", "1.97", "2.97"])
    expect(page.locator(".terms caption")).to_have_text(
        "Red's leading moves at the start, of 7 visits"
    )
