"""The board component alone: every way of giving it a move, and what it marks."""

import json

import pytest
from playwright.sync_api import expect
from support import ROOT

import plyforge
from plyforge.diagrams import scenes

PROMOTING = "3r3k/4P3/8/8/8/8/8/K7 w - - 0 1"
FORKED_JUMP = "B:W14,22,23:B9"
MOUNT = """async () => {
  const { Board } = await import("/static/board/board.js");
  const host = document.querySelector("div");
  Object.assign(host.style, { width: "min(95vw, 600px)", height: "640px" });
  window.heard = [];
  const hear = (what) => heard.push(what);
  window.board = new Board(host, { onMove: hear, onToggle: hear });
  await (await import("/static/board/svg.js")).loadArt();
}"""
BARE_PAGE = """<!doctype html><meta name="viewport" content="width=device-width">
<link rel="icon" href="/static/icon.svg"><link rel="stylesheet" href="/static/board/board.css">
<div></div>"""


class Bench:
    """A board on an otherwise empty page, under the app's content security policy."""

    def __init__(self, open_app, **settings):
        self.page = open_app(html=BARE_PAGE, **settings).page
        self.page.evaluate(MOUNT)

    def show(self, game, position=None, moves="", mode="play"):
        game = plyforge.game(game)
        state = (game.position(position) if position else game.start()).play_all(moves)
        script = "([scene, mode]) => { heard.length = 0; board.show(JSON.parse(scene), mode); }"
        self.page.evaluate(script, [json.dumps(scenes.scene(state)), mode])

    def point(self, cell):
        """A cell's centre, in the window's pixels."""
        box = self.page.locator(f'[data-cell="{cell}"]').bounding_box()
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def click(self, *cells):
        for cell in cells:
            self.page.mouse.click(**self.point(cell))

    def tap(self, *cells):
        for cell in cells:
            self.page.touchscreen.tap(**self.point(cell))

    def drag(self, origin, target):
        self.page.mouse.move(**self.point(origin))
        self.page.mouse.down()
        self.page.mouse.move(**self.point(target), steps=2)
        self.page.mouse.up()

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def count(self, selector):
        return self.page.locator(selector).count()

    @property
    def heard(self):
        return self.page.evaluate("heard")


@pytest.fixture
def bench(open_app):
    return Bench(open_app)


def test_the_mouse_selects_clicks_and_drags(bench):
    bench.show("chess", moves="e4 e5 Bc4 d6 Bxf7")
    assert (bench.count(".pf-last"), bench.count(".pf-check")) == (2, 1)
    bench.click("e8")
    assert [bench.count(f".pf-{mark}") for mark in ("selected", "target", "capture")] == [1, 3, 1]
    bench.click("e8")
    bench.drag("e8", "a3")
    assert (bench.count(".pf-selected"), bench.heard) == (0, [])
    bench.drag("e8", "f7")
    bench.click("f7", "f6")  # it waits to be shown the next position
    assert bench.heard == ["e8f7"]
    expect(bench.page.locator('[data-piece="f7"] > [data-art="black-king"]')).to_be_visible()

    bench.show("chess")
    bench.page.evaluate("board.bottom = 'second'")
    assert bench.point("a1")["y"] < bench.point("a8")["y"]
    bench.click("g1", "e2", "e4")
    assert bench.heard == ["e2e4"]

    bench.show("shogi", moves="7g7f 3c3d 8h2b+ 3a2b")
    bench.drag("first:B", "5e")
    assert bench.heard == ["B*5e"]

    bench.show("connect4", moves="4")
    bench.click("4,6")
    assert bench.heard == ["4"]


def test_the_king_castles_by_going_onto_its_rook(bench):
    position = "r3k2r/8/8/8/8/8/8/R3K2R w Kq - 0 1"
    bench.show("chess", position)
    bench.click("e1", "a1")  # it has lost that right, so the rook is picked up
    assert (bench.heard, bench.count(".pf-selected")) == ([], 1)
    bench.click("e1", "h1")
    assert bench.heard == ["e1g1"]
    bench.show("chess", position, "Rh2")
    bench.drag("e8", "a8")
    assert bench.heard == ["e8c8"]


def test_a_forbidden_point_says_why(bench):
    ko = "B1 C1 A2 D2 B3 C3 C2 B2"
    bench.show("go:size=9", moves=ko)
    bench.click("C2")
    expect(bench.page.locator(".pf-refusal")).to_contain_text("Ko: play elsewhere")
    expect(bench.page.locator(".pf-speech")).to_contain_text("Ko")
    assert bench.heard == []
    bench.show("go:size=9", moves="A2 E5 B1")
    expect(bench.page.locator(".pf-refusal")).to_be_hidden()
    bench.click("A1")
    expect(bench.page.locator(".pf-refusal")).to_contain_text("no liberty")


def test_a_game_with_only_text_has_a_button_for_each_move(bench, tmp_path):
    rules = (ROOT / "examples" / "nim.py").read_text().partition("def board_grid")[0]
    (tmp_path / "nim.py").write_text(rules)
    bench.show(tmp_path / "nim.py")
    expect(bench.page.locator(".pf-text")).to_contain_text("c |||||")
    bench.page.locator('[data-move="b4"]').click()
    assert bench.heard == ["b4"]


def test_the_example_games_show_owners_and_poison(bench):
    bench.show(ROOT / "examples" / "dots_and_boxes.py", moves="a1b1 a1a2 a2b2 b1b2")
    expect(bench.page.locator('[data-art="second-box"]')).to_have_text("B")
    bench.click("box b1", "b1c1")
    assert bench.heard == ["b1c1"]
    bench.show(ROOT / "examples" / "chomp.py")
    expect(bench.page.locator('[data-piece="a1"] [data-art="poison"]')).to_be_visible()


def test_a_jump_goes_step_by_step_or_by_its_end(bench):
    bench.show("checkers", FORKED_JUMP)
    assert bench.count(".pf-bound") == 1
    bench.click("9", "18")
    assert (bench.heard, bench.count(".pf-target"), bench.count(".pf-faded")) == ([], 2, 1)
    bench.drag("18", "27")
    assert bench.heard == ["9x18x27"]
    bench.show("checkers", FORKED_JUMP)
    bench.click("9", "25")
    assert bench.heard == ["9x18x25"]


def test_the_keyboard_alone_promotes_and_is_spoken_to(bench):
    bench.show("chess", PROMOTING)
    bench.press("Tab ArrowUp ArrowUp ArrowUp")
    expect(bench.page.locator(".pf-speech")).to_have_text("e7, white pawn")
    bench.press("Enter")
    expect(bench.page.locator(".pf-speech")).to_contain_text("e7 selected")
    bench.press("ArrowUp Enter")
    expect(bench.page.locator('[data-move="e7e8q"]')).to_be_focused()
    bench.press("Escape ArrowDown Space ArrowUp ArrowLeft Enter")
    expect(bench.page.locator('[data-move="e7d8q"]')).to_be_focused()
    bench.press("ArrowDown Enter")
    assert bench.heard == ["e7d8r"]

    bench.show("shogi", moves="7g7f 3c3d 8h2b+ 3a2b")
    bench.press("ArrowLeft ArrowLeft ArrowLeft" + " ArrowDown" * 5)
    expect(bench.page.locator(".pf-speech")).to_have_text("in hand, black bishop, 1")


def test_a_finger_chooses_a_promotion_and_confirms_a_small_cell(open_app):
    bench = Bench(open_app, has_touch=True, viewport={"width": 390, "height": 800})
    bench.show("chess", PROMOTING)
    bench.tap("e7", "e8")
    bench.page.locator('[data-move="e7e8n"]').tap()
    assert bench.heard == ["e7e8n"]

    bench.show("go")
    bench.tap("D4", "Q16")
    assert (bench.heard, bench.count(".pf-ghost")) == ([], 1)
    bench.tap("Q16")
    assert bench.heard == ["Q16"]

    bench.show("go:size=13")
    bench.tap("D4")
    assert (bench.heard, bench.count(".pf-ghost")) == ([], 1)
    bench.tap("D4")
    assert bench.heard == ["D4"]

    bench.show("go:size=9")
    bench.tap("G3")
    assert bench.heard == ["G3"]

    bench.show("go", moves="D16 pass pass", mode="mark")
    bench.tap("D16")
    assert bench.heard == ["D16"]


def test_overlays_are_layers_that_last_as_long_as_the_position(bench):
    bench.show("go:size=9", moves="E5", mode="mark")
    candidates = [{"move": "C3", "label": "<b>"}, {"move": "G7", "label": "win", "proven": True}]
    overlays = {"candidates": candidates, "policy": {"D4": 0.5}, "ownership": {"A1": 1, "A2": 0}}
    bench.page.evaluate("(overlays) => { board.overlays = overlays; }", overlays)
    bench.click("A9", "E5")
    assert bench.heard == ["E5"]
    expect(bench.page.locator(".pf-spot.pf-best")).to_have_text("<b>")
    expect(bench.page.locator(".pf-proven")).to_have_text("win")
    expect(bench.page.locator(".pf-policy")).to_have_text("50%")
    assert bench.count(".pf-ownership > *") == bench.count(".pf-ownership > .pf-second") == 1
    bench.show("go:size=9", moves="E5 C3")
    assert bench.count(".pf-spot") == 0


def test_pieces_slide_unless_motion_is_unwelcome(bench):
    bench.page.evaluate("""() => {
      window.animated = [];
      const animate = Element.prototype.animate;
      Element.prototype.animate = function (...given) {
        animated.push(this.dataset.art);
        return animate.apply(this, given);
      };
    }""")
    opening = "e4 e5 Nf3 Nf6 Be2 Be7"
    bench.show("chess", moves=opening)
    bench.page.emulate_media(reduced_motion="no-preference")
    bench.show("chess", moves=f"{opening} O-O")
    bench.page.emulate_media(reduced_motion="reduce")
    bench.show("chess", moves=f"{opening} O-O O-O")
    assert sorted(bench.page.evaluate("animated")) == ["white-king", "white-rook"]
