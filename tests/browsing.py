"""Driving the web app in a browser, as a visitor would."""

from contextlib import closing, contextmanager

from playwright.sync_api import expect, sync_playwright
from serving import PATIENCE
from support import program

DESKTOP = {"width": 1280, "height": 720}
# The smallest phone that the app is made for.
UPRIGHT = {"width": 320, "height": 568}
SIDEWAYS = {"width": 568, "height": 320}

IS_SEEN = """(element) => {
  const { left, top, right, bottom, width, height } = element.getBoundingClientRect();
  const [x, y] = [left + width / 2, top + height / 2];
  const edges = [[x, top + 2], [x, bottom - 2], [left + 2, y], [right - 2, y]];
  return edges.every((point) => element.contains(document.elementFromPoint(...point)));
}"""
# Only a search tree and a cross-table have no limit to their width.
TOO_WIDE = """() => [...document.querySelectorAll(":not(.search-tree, [aria-label=Cross-table])")]
  .filter((box) => box.scrollWidth > box.clientWidth && !box.matches("input"))
  .filter((box) => box.matches("html") || getComputedStyle(box).overflowX === "auto")
  .map((box) => `${box.localName}.${box.className}`)"""

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    """The one on the PATH, with its own use of the network switched off."""
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)
        with closing(launched):
            yield launched


class App:
    """`complaints` gathers console errors, uncaught exceptions and requests to other hosts."""

    def __init__(self, page, url):
        self.page, self.url, self.complaints = page, url, []
        page.set_default_timeout(1000 * PATIENCE)
        page.on("console", lambda said: said.type == "error" and self.complaints.append(said.text))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("request", self._check_request)
        page.goto(url)
        self.status = page.locator(".status")
        self.moves = page.locator(".moves .move")

    def _check_request(self, request):
        if not request.url.removeprefix("blob:").startswith(self.url):
            self.complaints.append(f"fetched {request.url}")

    def go(self, address):
        self.page.goto(f"{self.url}/#/{address}")

    def prefer(self, **choices):
        """Set some of the `preferences` of `state.js`."""
        script = "async (choices) => (await import('/static/state.js')).preferences.set(choices)"
        self.page.evaluate(script, choices)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def start(self, game, *, first=None, second=None, **settings):
        """Start a game without its form, by default between friends. See `game.new`."""
        arguments = {"game": game, "first": first, "second": second, **settings}
        script = "async (args) => (await import('/static/parts/setup.js')).startGame(args)"
        self.page.locator(".screen > *").first.wait_for(state="attached")
        before = self.page.query_selector(".screen")
        self.page.evaluate(script, arguments)
        before.wait_for_element_state("hidden")
        self.status.wait_for()

    def open(self, text, screen="analyse", game=None):
        """Paste a position or a record into the form of Analyse or Review."""
        self.go(screen)
        if game is not None:
            self.page.locator("select[name=game]").select_option(game)
        self.page.locator("textarea[name=text]").fill(text)
        self.press(screen.capitalize())

    def click(self, *cells):
        """Click cells of the board, once it takes input."""
        for cell in cells:
            board = self.page.locator('.pf-board:not([data-mode="view"], [data-mode="premove"])')
            board.locator(f'[data-cell="{cell}"]').click()

    def play(self, *cells):
        """Make a move by its cells, and wait until it is in the list."""
        count = self.moves.count()
        self.click(*cells)
        expect(self.moves.nth(count)).to_be_attached()

    def unseen(self, *selectors):
        """Those whose first match is partly off the screen, scrolled away or covered."""
        return [each for each in selectors if not self.page.locator(each).first.evaluate(IS_SEEN)]

    def too_wide(self):
        """Whatever scrolls sideways."""
        return self.page.evaluate(TOO_WIDE)

    def download(self, name):
        """The name and the bytes of the file that a button saves."""
        with self.page.expect_download() as saving:
            self.press(name)
        return saving.value.suggested_filename, saving.value.path().read_bytes()
