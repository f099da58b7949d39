"""Saved items, a club's file with its explorer, and setting up a position."""

import gzip

from playwright.sync_api import expect

GAME = '[Event "{}"] [White "{}"] [Black "{}"] [Result "{result}"] {} {result}\n\n'
MARKUP = "<img src=x onerror=alert(1)>"
CLUB = (
    GAME.format("Spring", "Ann", "Bo", "1. e4 e5 2. Nf3", result="1-0") * 58
    + GAME.format("Spring", "Cy", "Bo", "1. e4 Ke3", result="*")
    + GAME.format("Été", "Réti, Richard", MARKUP, "1. Nf3 e5 2. e4 Nc6", result="0-1")
    + GAME.format("Été", "Di", "Bo", "1. d4", result="1/2-1/2")
)


def choose_file(app, name, contents):
    app.go("analyse")
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": contents}
    app.page.locator("[type=file]").set_input_files(file)


def place(app, piece, *cells):
    app.page.get_by_role("radio", name=piece, exact=True).check()
    app.click(*cells)


def set_up(app, game, **options):
    app.prefer(engineOn=False)
    app.go("analyse")
    app.page.locator("select[name=game]").select_option(game)
    for name, value in options.items():
        app.page.locator(f'[name="option.{name}"]').fill(value)
    app.press("Set up a position")
    return app.page.locator(".verdict-line")


def analysed_position(app):
    app.press("Analyse")
    app.page.locator(".facts").wait_for()
    app.page.locator("[data-piece]").first.wait_for()
    app.press("Export")
    return app.page.get_by_label("This position")


def test_saved_items_differ_say_who_won_and_are_renamed_and_found(app):
    page = app.page
    app.prefer(engineOn=False)
    app.start("chess", names={"first": "Zoë", "second": "Bo"})
    for move in ("f2", "f3"), ("e7", "e5"), ("g2", "g4"), ("d8", "h4"):
        app.play(*move)
    for text in (
        "e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6",
        "e4 e5 Nf3 Nc6 Bb5 a6 Ba4 d6",
        "7k/8/8/8/8/8/8/KQ6 w",
    ):
        app.open(text, game="chess")
        page.locator(".facts").wait_for()
    app.go("")
    games, analyses = (page.locator(".saved", has_text=f"Your {k}") for k in ("games", "analyses"))
    expect(games.locator("li")).to_contain_text(["Zoë – BoChess · 2 moves"])
    expect(games.locator(".tag")).to_have_text("Bo won")
    rows = analyses.locator("li")
    expect(rows).to_contain_text(["7k/8/8/8/8/8/8/KQ6", "4… d6", "4… Nf6"])
    expect(rows.last).to_contain_text("4 moves")

    rows.last.get_by_role("button", name="Rename").click()
    page.get_by_label("Name", exact=True).fill(f"Ruy López {MARKUP}")
    page.keyboard.press("Enter")
    expect(rows.last.locator("strong")).to_have_text(f"Ruy López {MARKUP}")
    page.reload()
    analyses.get_by_role("searchbox").fill("LOPEZ ruy")
    expect(rows).to_have_count(1)
    games.get_by_role("searchbox").fill("zoe")
    expect(games.locator("li")).to_have_count(1)
    games.get_by_role("searchbox").fill("%")
    expect(games).to_contain_text("Nothing matches")
    rows.get_by_role("link").click()
    expect(page.locator(".facts")).to_contain_text("Ruy López")
    page.go_back()
    expect(analyses.get_by_role("searchbox")).to_have_value("LOPEZ ruy")
    expect(rows).to_have_count(1)


def test_a_clubs_file_is_paged_searched_and_explored(app):
    page = app.page
    app.prefer(engineOn=False)
    choose_file(app, "big.pgn", gzip.compress(b" " * 10**7) * 99)
    expect(page.locator(".fault-text")).to_contain_text("unpacks to over 200 MB")
    choose_file(app, "club.pgn.gz", gzip.compress(CLUB.encode()))
    rows = page.locator(".games li")
    expect(page.locator(".page > header")).to_contain_text("61 games")
    expect(page.locator(".unfinished")).to_be_empty()
    expect(rows).to_have_count(50)
    page.get_by_text("1 game could not be read in full").click()
    expect(page.locator(".faults li")).to_contain_text(["club.pgn.gz, game 59"])
    app.press("Next page")
    expect(rows).to_have_count(11)
    page.get_by_label("Event").fill("ete")
    expect(rows).to_have_count(2)
    page.get_by_label("Position").fill("e4 e5 Nf3")
    expect(rows.locator("strong")).to_have_text([f"Réti, Richard – {MARKUP}"])
    page.reload()
    rows.get_by_role("button").click()
    expect(page.locator(".moves [aria-current]")).to_have_text("e4")

    explorer = page.locator(".file-moves")
    expect(explorer.locator("tbody th")).to_have_text(["Nc6"])
    app.press("First position")
    expect(explorer.locator("tbody tr")).to_have_text(["e459100%", "Nf31100%", "d41100%"])
    expect(explorer.get_by_role("img").first).to_have_accessible_name(
        "White won 58, 0 drawn, Black won 0"
    )
    explorer.get_by_role("button", name="d4").click()
    explorer.get_by_role("link", name="1 game", exact=True).click()
    expect(rows.locator("strong")).to_have_text(["Di – Bo"])

    app.press("Set up")
    app.click("d4", "d2", "e2", "e4")
    app.press("Search the file")
    expect(page.locator(".file h2")).to_have_text("59 games")
    app.go("")
    page.get_by_role("button", name="Delete club.pgn.gz").click()
    app.press("Delete")
    expect(page.get_by_role("heading", name="Your files")).to_be_hidden()
    assert page.locator("main img").count() == 0


def test_a_game_of_a_file_opens_again_with_its_notes(app):
    page = app.page
    app.prefer(engineOn=False)
    choose_file(app, "two.pgn", b"1. e4 e5 *\n\n1. d4 d5 *")
    page.locator(".games button").last.click()
    app.press("Annotate")
    page.get_by_label("Comment on").fill("For Tuesday.")
    expect(page.locator(".moves .comment")).to_have_text("For Tuesday.")
    page.go_back()
    page.locator(".games button").last.click()
    expect(page.locator(".moves .comment")).to_have_text("For Tuesday.")


def test_a_chess_position_is_set_up_with_its_rights(app):
    page, verdict = app.page, set_up(app, "chess")
    app.press("Clear")
    expect(verdict).to_have_text("White has no king.")
    place(app, "White king", "e1")
    place(app, "Black king", "e8")
    place(app, "White rook", "h1", "e4", "a4", "a4")
    expect(verdict).to_have_text("Black is in check, but White is to move.")
    expect(page.get_by_role("button", name="Analyse")).to_be_disabled()
    place(app, "Move", "e4", "d4")
    page.get_by_label("White may castle kingside").check()
    page.get_by_label("Side to move").select_option("second")
    place(app, "Erase", "e8")
    app.press("Undo")
    app.press("Flip")
    page.reload()
    expect(analysed_position(app)).to_have_value("4k3/8/8/8/3R4/8/8/4K2R b K - 0 1")


def test_hands_stones_and_discs_are_set_up(app):
    verdict = set_up(app, "shogi")
    app.press("Clear")
    place(app, "White king", "5a")
    place(app, "Black promoted pawn", "5c")
    app.page.get_by_label("black golds in hand").fill("5")
    expect(verdict).to_have_text("There are 5 golds, and a set has 4.")
    app.page.get_by_label("black golds in hand").fill("1")
    expect(analysed_position(app)).to_have_value("4k4/9/4+P4/9/9/9/9/9/9 b G 1")

    verdict = set_up(app, "go", size="9")
    app.click("A2", "B1")
    place(app, "White stone", "A1")
    expect(verdict).to_have_text("The chain at A1 has no liberty.")
    app.click("E5", "A1")
    expect(analysed_position(app)).to_have_value("(;SZ[9]KM[7.5]RU[Chinese]AB[bi][ah]AW[ee])")

    app.go("analyse")
    app.page.locator("select[name=game]").select_option("mnk")
    app.page.get_by_label("In a row").fill("19")
    expect(app.page.locator(".fault-text")).to_contain_text("19")

    verdict = set_up(app, "connect4")
    app.click("4,2")
    expect(verdict).to_have_text("A disc is floating in column 4.")
    app.click("4,1", "4,2")
    expect(verdict).to_have_text("Yellow to move.")
    app.press("Play")
    app.press("Start the game")
    expect(app.page.locator('.with-players [data-piece="4,1"]')).to_be_attached()
