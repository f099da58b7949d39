"""Every screen and dialog fits a phone either way up, and passes axe-core in both themes.

To look at them all, name a folder for their pictures in `PLYFORGE_SCREENSHOTS`.
"""

import os
from contextlib import closing

import pytest
from browsing import DESKTOP, SIDEWAYS, UPRIGHT
from support import node_module
from touring import BOARD, TOURS

SIZES = {"upright": UPRIGHT, "sideways": SIDEWAYS, "desktop": DESKTOP}
AUDITED = {("upright", "dark"), ("desktop", "light")}
PAGE_SCROLLS = "document.documentElement.scrollHeight > innerHeight"
AUDIT = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
  return violations.flatMap(({ id, nodes }) =>
    nodes.map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`));
}"""


def violations(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(node_module("axe-core/axe.min.js").read_text(encoding="utf-8"))
    return page.evaluate(AUDIT)


def faults_at(app, stop, wanted):
    pictures = os.environ.get("PLYFORGE_SCREENSHOTS")
    for size, viewport in SIZES.items():
        app.page.set_viewport_size(viewport)
        yield from (f"{stop}, {size}: {each} is too wide" for each in app.too_wide())
        yield from (f"{stop}, {size}: {each} is out of view" for each in app.unseen(*wanted))
        if BOARD in wanted and app.page.evaluate(PAGE_SCROLLS):
            yield f"{stop}, {size}: the board can be scrolled away"
        for theme in "light", "dark":
            app.page.emulate_media(color_scheme=theme)
            if (size, theme) in AUDITED:
                yield from (f"{stop}, {size}, {theme}: {each}" for each in violations(app.page))
            if pictures:
                app.page.screenshot(path=f"{pictures}/{stop}, {size}, {theme}.png")
    app.page.set_viewport_size(UPRIGHT)


@pytest.mark.parametrize("tour", TOURS)
def test_every_stop_fits_and_is_accessible(open_app, server, tour):
    app = open_app(viewport=UPRIGHT, has_touch=True)
    with closing(tour(app, server)) as stops:
        faults = [fault for stop, *wanted in stops for fault in faults_at(app, stop, wanted)]
    assert not faults, "\n".join(faults)
