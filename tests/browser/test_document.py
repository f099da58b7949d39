"""One document for a game: nothing that is done to it is lost or made false, on any screen."""

import io

import chess.pgn
from browsing import App
from playwright.sync_api import expect
from sgfmill import sgf

import plyforge as pf

BLUNDERED = "1. b2 {The centre.} b1 {Hasty?} 2. a1 c3 *"


def analyse(app, text, game=None):
    app.prefer(engineOn=False)
    app.open(text, game=game)
    app.page.locator("[data-cell]").first.wait_for(state="attached")


def review(app, text=BLUNDERED):
    app.prefer(engineOn=False, effort="3")  # time for a proof, however busy the machine
    app.open(text, "review", "tictactoe")
    app.page.locator(".finding").wait_for()


def exported(app):
    app.press("Export")
    text = app.download("Save the record")[1].decode()
    app.press("Close")
    return text


def choose(app, move):
    app.moves.filter(has_text=move).first.click()
    expect(current(app)).to_contain_text(move)


def current(app):
    return app.page.locator(".moves [aria-current]")


def drag(app, *cells, button="right"):
    for place, cell in enumerate(cells):
        app.page.locator(f'[data-cell="{cell}"]').hover()
        if place == 0:
            app.page.mouse.down(button=button)
    app.page.mouse.up(button=button)


def test_the_result_follows_the_line(app):
    facts = app.page.locator(".facts")
    analyse(app, "1. f3 e5 2. e4 (2. g4 Qh4#) Nc6 1-0")
    choose(app, "Qh4#")
    app.press("Promote")
    expect(facts).to_contain_text("Black wins")
    assert exported(app).strip().endswith("Qh4# 0-1")
    app.press("Undo")
    expect(facts).to_contain_text("White wins")

    analyse(app, "1 ７六歩(77)\n2 ３四歩(33)\n3 投了")
    choose(app, "３四歩")
    app.press("Delete")
    expect(app.moves).to_have_count(1)
    assert exported(app).strip().endswith("まで1手で中断")


def test_every_edit_is_undone_and_redone_even_after_a_reload(app):
    page = app.page
    analyse(app, "e4 e5 Nf3")
    page.get_by_role("button", name="Delete").dblclick(delay=100)
    expect(app.moves).to_have_text(["e4", "e5"])
    app.play("f2", "f4")
    expect(current(app)).to_have_text("f4")
    page.reload()
    expect(current(app)).to_have_text("f4")
    page.keyboard.press("u")
    expect(app.moves).to_have_text(["e4", "e5"])
    page.keyboard.press("Control+z")
    expect(current(app)).to_have_text("Nf3")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    app.press("Redo")
    expect(app.moves).to_have_text(["e4", "e5"])


def test_comments_and_glyphs_are_written_and_two_tabs_add_up(app):
    page = app.page
    analyse(app, "1. e4 e5 (1... c5) *")
    twin = App(page.context.new_page(), page.url)
    choose(app, "c5")
    page.keyboard.press("c")
    page.keyboard.type("Sharp {and} fun")
    page.get_by_label("Comment before 1… c5").fill("Or")
    app.press("Interesting move")
    app.press("Black is slightly better")
    expect(twin.page.locator(".variation")).to_have_text("Or1… c5!? =+Sharp {and} fun")
    choose(twin, "e4")
    twin.press("Annotate")
    twin.page.get_by_label("Comment on 1. e4").fill("Typed just before a reload")
    twin.page.reload()
    expect(page.locator(".comment").first).to_have_text("Typed just before a reload")
    expect(twin.page.get_by_label("Comment on 1. e4")).to_have_value("Typed just before a reload")
    sicilian = chess.pgn.read_game(io.StringIO(exported(app))).next().variations[1]
    assert (sicilian.nags, sicilian.starting_comments) == ({5, 15}, ["Or"])
    app.press("Delete")
    expect(twin.moves).to_have_text(["e4", "e5"])


def test_lichess_annotations_are_shown_and_arrows_are_drawn(app):
    page, marks = app.page, app.page.locator(".pf-markup")
    commands = "[%eval -0.3] [%csl Rd5] [%cal Gg1f3]"
    analyse(app, f"1. e4 $1 $16 {{ {commands} Best. }} e5 ({{Or}} 1... c5) *")
    expect(page.locator(".moves")).to_have_text("1e4! ±−0.3Best.1e5Or1… c5")
    expect(marks).to_have_count(0)
    choose(app, "e4")
    expect(marks).to_have_count(2)
    drag(app, "g1", "f3")
    expect(marks).to_have_count(1)
    app.press("Annotate")
    app.press("Blue pen")
    drag(app, "d7", "d5", button="left")
    expect(page.locator(".pf-markup.pf-blue")).to_have_count(1)
    page.get_by_placeholder("Cells to mark").fill("a1")
    page.keyboard.press("Enter")
    expect(marks).to_have_count(3)
    theirs = chess.pgn.read_game(io.StringIO(exported(app))).next()
    assert [arrow.pgn() for arrow in theirs.arrows()] == ["Rd5", "Ba1", "Bd7d5"]
    assert (len(theirs.variations), theirs.eval().white().score()) == (2, -30)
    app.press("Rub out all marks")
    expect(marks).to_have_count(0)


def test_an_arrow_that_is_typed_in_a_comment_leaves_the_words_alone(app):
    analyse(app, "1. e4 *")
    app.page.keyboard.press("c")
    app.page.keyboard.type("See [%cal Gg1f3] ")
    expect(app.page.locator(".pf-markup")).to_have_count(1)
    app.page.keyboard.type("and on.")
    expect(app.page.locator(".moves .comment")).to_have_text("See and on.")


def test_a_go_problem_opens_at_its_start_with_its_marks(app):
    marks = app.page.locator(".pf-markup")
    analyse(app, "(;SZ[9]AB[ba]AW[aa]TR[aa]LB[cc:A];B[ab]C[Right.])")
    expect(app.page.locator("[data-piece]")).to_have_count(2)
    expect(marks).to_have_text(["", "A"])
    app.press("Annotate")
    app.press("Label pen")
    drag(app, "E5", button="left")
    expect(marks).to_have_text(["", "A", "B"])
    drag(app, "A1", "C1")
    expect(marks).to_have_count(4)
    root = sgf.Sgf_game.from_string(exported(app)).get_root()
    assert (root.get("LB")[1], root.get("AR")) == (((4, 4), "B"), [((0, 0), (0, 2))])


def test_an_exported_position_is_pasted_and_played_on_at_its_move(app):
    analyse(app, "(;SZ[9]AB[ba]AW[aa];B[ee];W[cc])")
    choose(app, "C7")
    expect(app.page.locator("[data-piece]")).to_have_count(4)
    app.press("Export")
    position = app.page.get_by_label("This position").input_value()
    analyse(app, position)
    expect(current(app)).to_have_text("C7")
    app.start("go", options={"size": 9}, position=position)
    app.play("G3")
    expect(app.page.locator(".moves .number")).to_have_text(["3"])


def test_dead_stones_are_kept_as_they_were_agreed(app):
    app.prefer(engineOn=False)
    app.start("go", position="(;SZ[5]KM[0]RU[Chinese]AB[ca:ce]AW[da:de][ac])")
    for count in 1, 2:
        app.page.locator('[data-move="pass"][aria-disabled="false"]').click()
        expect(app.moves).to_have_count(count)
    expect(app.status).to_contain_text("Black wins by 5")
    app.click("A3")
    expect(app.status).not_to_contain_text("Black wins by 5")
    agreed = app.status.locator("strong").text_content()
    app.press("Accept the score")
    expect(app.status).to_have_attribute("data-phase", "over")
    last = sgf.Sgf_game.from_bytes(app.download("Save")[1]).get_last_node()
    assert (2, 0) not in last.get("TB")
    app.press("Analyse")
    expect(app.page.locator(".evaluation")).to_contain_text(agreed)
    expect(app.page.locator(".evaluation")).to_contain_text("by the count")


def test_a_notice_of_an_illegal_move_stays_until_it_is_dismissed(app):
    notice = app.page.locator(".record-notices")
    analyse(app, '[White "Ann"] 1. e4 e5 2. Nf3 Ke3 3. d4 *')
    app.page.reload()
    expect(notice).to_contain_text("the game is cut at Black's move 2")
    expect(notice).not_to_contain_text("KQkq")
    app.press("Dismiss this notice")
    expect(notice).to_be_hidden()


def test_keys_work_after_a_click_on_a_switch_or_a_menu(app):
    page = app.page
    analyse(app, "e4 e5 Nf3")
    page.get_by_role("switch", name="Analysis").dblclick()
    page.keyboard.press("ArrowLeft")
    expect(current(app)).to_have_text("e5")
    lines = page.get_by_label("Lines")
    lines.click()
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowLeft")
    expect(current(app)).to_have_text("e4")
    expect(lines).to_have_value("3")
    for key in "Shift+Tab", "Tab", "ArrowDown":  # by keyboard, the menu keeps its arrows
        page.keyboard.press(key)
    expect(lines).to_have_value("4")


def test_a_review_and_its_record_are_one_document(app):
    page = app.page
    review(app)
    expect(page.locator(".finding .comment")).to_have_text(["1. b2 The centre.", "1… b1 Hasty?"])
    app.press("Last move")
    app.press("Analyse")
    expect(current(app)).to_contain_text("c3")
    app.click("a3")
    expect(page.locator(".moves > .variation").last).to_have_text("3. a3")
    page.go_back()
    expect(page.locator(".finding")).to_contain_text("The end of the record")
    app.press("Moves")
    expect(page.locator(".moves")).to_contain_text("3. a3")
    first = app.download("Record")[1].decode()
    (record,) = pf.parse_records(first)
    assert (len(record.moves), first.count("Blunder:")) == (4, 1)
    assert "(2... c3 3. a3)" in " ".join(first.split())
    assert b"Hasty?" in app.download("Report")[1]
    review(app, first)
    assert app.download("Record")[1].decode() == first


def test_a_reload_keeps_a_try_and_a_redo_and_a_redo_can_be_cancelled(app):
    page, finding = app.page, app.page.locator(".finding")
    review(app)
    app.press("Try again")
    page.reload()
    expect(finding).to_contain_text("Find a better move")
    expect(page.locator(".comment:visible")).to_have_count(0)
    app.click("a2")
    expect(finding).to_contain_text("Not that one")
    page.reload()
    expect(finding).to_contain_text("Not that one")
    app.press("Next move")
    app.press("Redo")
    page.get_by_role("dialog").get_by_role("button", name="Review").click()
    page.reload()
    expect(finding).to_contain_text("Next: 2. a1")


def test_a_review_goes_on_through_a_reload_and_can_be_cancelled(app):
    page = app.page
    app.prefer(effort="3")
    app.open(" ".join("12345671234567" + "2134657"), "review", "connect4")
    expect(page.locator(".gate")).to_contain_text("of 21 moves")
    page.reload()
    expect(page.locator(".gate")).to_contain_text("of 21 moves")
    app.press("Cancel")
    expect(page.locator(".gate")).to_contain_text("This game has no review")
    page.reload()
    expect(page.locator(".gate")).to_contain_text("This game has no review")


def test_a_graph_of_points_has_a_scale_and_dots_that_can_be_hit(app):
    script = """async () => {
      const { Graph } = await import("/static/parts/graph.js");
      const move = { side: "first", best: { score: { points: 0 } }, lead: -23, verdict: "mistake" };
      const review = { unit: "points", moves: Array(400).fill(move), mistakes: [301, 77] };
      const graph = new Graph(review, { sides: ["B", "W"] }, (ply) => { document.title = ply; });
      graph.element.style.width = "320px";
      document.querySelector("main").prepend(graph.element);
    }"""
    app.page.locator(".tile").first.wait_for()
    app.page.evaluate(script)
    expect(app.page.locator(".scale span")).to_have_text(["+30", "0", "−30"])
    dot = app.page.locator(".graph circle").first.bounding_box()
    app.page.mouse.click(dot["x"] - 4, dot["y"])
    expect(app.page).to_have_title("301")


def test_play_shows_the_notes_and_a_finished_game_comes_back_after_an_undo(app):
    page = app.page
    app.prefer(engineOn=False)
    app.start("tictactoe")
    for cell in "b2", "a1":
        app.play(cell)
    twin = App(page.context.new_page(), page.url)
    twin.press("Analyse")
    expect(current(twin)).to_have_text("a1")
    drag(twin, "c3")
    expect(page.locator(".pf-markup")).to_have_count(1)
    twin.press("Annotate")
    twin.page.get_by_label("Comment on 1… a1").fill("A corner.")
    twin.play("a3")
    expect(page.locator(".moves")).to_have_text("1b2a1A corner.2. a3")
    for cell in "b1", "c1", "b3":
        app.click(cell)
    expect(twin.page.locator(".facts")).to_contain_text("X wins")
    page.keyboard.press("u")
    expect(twin.page.locator(".facts")).not_to_contain_text("X wins")
    page.reload()
    app.press("Redo")
    expect(app.status).to_contain_text("X wins")
    saved = " ".join(app.download("Save")[1].decode().split())
    assert saved.endswith("a1 {[%csl Gc3] A corner.} 2. b1 (2. a3) 2... c1 3. b3 1-0")
    page.locator(".variation .move").click()
    expect(current(app)).to_have_text("2. a3")


def test_back_and_a_reload_keep_the_move_and_the_view(app):
    analyse(app, "1. e4 e5 (1... c5) *")
    choose(app, "c5")
    app.page.keyboard.press("f")
    app.page.get_by_label("Engine").select_option(label="Plain MCTS")
    app.press("Tree")
    app.page.get_by_role("link", name="Back to the analysis").wait_for()
    app.page.go_back()
    app.page.reload()
    expect(current(app)).to_have_text("1… c5")
    expect(app.page.get_by_label("Engine").locator(":checked")).to_have_text("Plain MCTS")
    top, bottom = (app.page.locator(f'[data-cell="{c}"]').bounding_box() for c in ("a1", "a8"))
    assert top["y"] < bottom["y"]
