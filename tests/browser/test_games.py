"""Each game played in the app by clicking, with its special moves."""

from playwright.sync_api import expect


def play_all(app, moves):
    for move in moves.split():
        app.play(*move.split("-"))


def choose(app, move):
    """Press the board's button for a move, and wait until the move is in the list."""
    count = app.moves.count()
    app.page.locator(f'[data-move="{move}"]:not([aria-disabled="true"])').click()
    expect(app.moves.nth(count)).to_be_attached()


def expect_art(app, cell, art):
    expect(app.page.locator(f'[data-piece="{cell}"] use')).to_have_attribute("href", f"#pf-{art}")


def test_chess_with_en_passant_castling_underpromotion_and_mate(app):
    app.start("chess", position="7k/1P1p2pp/8/4P3/8/8/P7/4K2R b K - 0 1")
    play_all(app, "d7-d5 e5-d6 h8-g8 e1-g1 g8-h8")
    expect(app.page.locator('[data-piece="d5"]')).to_have_count(0)
    expect_art(app, "f1", "white-rook")
    app.click("b7", "b8")
    choose(app, "b7b8r")
    expect_art(app, "b8", "white-rook")
    expect(app.moves).to_have_text(["d5", "exd6", "Kg8", "O-O", "Kh8", "b8=R#"])
    expect(app.status).to_contain_text("White wins")
    expect(app.page.locator("#announcer")).to_contain_text("promotes to rook, checkmate")


def test_shogi_with_promotion_a_drop_and_latin_letters(app):
    app.start("shogi")
    play_all(app, "7g-7f 3c-3d")
    app.click("8h", "2b")
    choose(app, "8h2b+")
    expect_art(app, "2b", "shogi-promoted-bishop")
    play_all(app, "3a-2b first:B-4e second:B-6e")
    app.click("4e", "6c")
    choose(app, "4e6c")
    app.press("Kanji or Latin letters")
    expect_art(app, "6c", "shogi-bishop-latin")


def test_shogi_is_won_by_declaration(app):
    app.start("shogi", position="RBGSKSGBR/PPPP1PPPP/9/9/9/9/9/9/4k4 b - 1")
    choose(app, "win")
    expect(app.status).to_contain_text("Black declared a win")


def test_checkers_with_a_triple_jump_that_crowns(app):
    app.start("checkers", position="B:W6,14,15,22:B1")
    play_all(app, "1-10-17-26 15-11 26-31")
    expect(app.moves.first).to_have_text("1x10x17x26")
    expect_art(app, "31", "black-crown")
    expect(app.page.locator("[data-piece]")).to_have_count(2)


def test_go_with_a_capture_passes_dead_stones_and_the_score(app):
    walls = "(;SZ[9]KM[6.5]AB[ea:ei][ah]AW[fa:fi][ai][bb])"
    app.start("go", position=walls, options={"size": 9})
    app.play("B1")
    expect(app.page.locator('[data-piece="A1"]')).to_have_count(0)
    choose(app, "pass")
    choose(app, "pass")
    dead = app.page.locator('.pf-faded[data-piece="B8"]')
    expect(dead).to_have_count(1)
    expect(app.status).to_contain_text("Black wins by 2.5")
    app.click("B8")
    expect(dead).to_have_count(0)
    expect(app.status).to_contain_text("White wins")
    app.click("B8")
    expect(app.page.locator(".pf-territory")).to_have_count(34 + 27)
    app.press("Accept the score")
    expect(app.status).to_have_attribute("data-phase", "over")
    expect(app.status).to_contain_text("Black wins by 2.5")


def test_games_of_lines_are_played_to_a_win(app):
    games = {
        "connect4": "4,6 1,1 4,3 1,6 4,4 1,4 4,1",
        "tictactoe": "a1 a2 b2 a3 c3",
        "mnk": "h8 a1 i8 a2 j8 a3 k8 a4 l8",
    }
    for game, moves in games.items():
        app.go("")
        expect(app.status).to_have_count(0)
        app.start(game)
        play_all(app, moves)
        expect(app.status).to_contain_text("Red wins" if game == "connect4" else "X wins")
        expect(app.status).to_contain_text("in a row")
        expect(app.page.locator(".pf-winning")).to_have_count(1)


def test_a_users_game_on_a_board_of_its_own(app):
    app.start("othello.py")
    app.play("d3")
    expect_art(app, "d4", "black-stone")
    expect(app.status).to_contain_text("Discs: Black 4, White 1")
    expect(app.page.locator(".side-mark.first")).to_have_css("background-color", "rgb(58, 56, 53)")
    play_all(app, "c3 b3")
    expect(app.page.locator(".moves .number")).to_have_text(["1", "3"])  # it numbers every ply
    play_all(app, "b2 f5 a3 a1 c1")
    expect(app.status).to_contain_text("The only move is to pass")
    choose(app, "pass")
    expect(app.status).to_contain_text("Black: pass, having no other move")


def test_nim_is_played_on_its_stones(app):
    app.start("nim.py")
    play_all(app, "1a 3b 1c 1b")
    expect(app.moves).to_have_text(["a3", "b2", "c5", "b2"])
    expect(app.status).to_have_text("Second winsNo move is left")
