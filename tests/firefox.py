"""Driving the web app in a stock Firefox, with the verbs of `browsing.App`.

This goes through Selenium, since Playwright asks more of WebDriver BiDi than Firefox ESR has.
"""

import json
import os
from contextlib import contextmanager

from browsing import IS_SEEN, TOO_WIDE
from selenium import webdriver
from selenium.common import exceptions
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.support.wait import WebDriverWait
from serving import PATIENCE
from support import program

QUIET = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.blockedURIs.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.search.update": False,
    "browser.topsites.contile.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.blocklist.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,  # no DNS over HTTPS
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.server": "",
    "toolkit.telemetry.unified": False,
}
NOT_YET = (
    exceptions.ElementClickInterceptedException,
    exceptions.ElementNotInteractableException,
    exceptions.StaleElementReferenceException,
)
FIND = """const [selector, words] = arguments;
return [...document.querySelectorAll(selector)].filter((one) => one.textContent.includes(words));"""
BUTTON = """const scope = document.querySelector("dialog") ?? document;
return [...scope.querySelectorAll("button")].find((one) =>
  (one.ariaLabel ?? one.textContent) === arguments[0] && one.checkVisibility() && !one.disabled);"""


@contextmanager
def firefox(downloads):
    """The one on the PATH, with its own use of the network switched off."""
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox")
    options.add_argument("--headless")
    options.enable_bidi = True
    saving = {"browser.download.dir": str(downloads), "browser.download.folderList": 2}
    for name, value in {**QUIET, **saving, "ui.prefersReducedMotion": 1}.items():
        options.set_preference(name, value)
    # Firefox then aborts rather than connect to another machine.
    environment = {**os.environ, "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
    # Given a driver, Selenium looks for nothing to download.
    service = webdriver.FirefoxService(program("geckodriver"), env=environment)
    with webdriver.Firefox(options, service) as driver:
        yield driver


class FirefoxApp:
    """Every method waits until it can do its work."""

    def __init__(self, driver, url, downloads):
        self.driver, self.url, self.downloads = driver, url, downloads

    def wait(self, condition, what=""):
        waiting = WebDriverWait(self.driver, PATIENCE, 0.1, NOT_YET)
        return waiting.until(lambda _: condition(), what)

    def find(self, selector, words=""):
        """The first match that contains some words."""
        found = self.wait(
            lambda: self.driver.execute_script(FIND, selector, words), selector + words
        )
        return found[0]

    def expect_count(self, selector, count):
        self.wait(lambda: self.count(selector) == count, f"{count} of {selector}")

    def count(self, selector):
        return len(self.driver.execute_script(FIND, selector, ""))

    def tap(self, selector, words=""):
        self.wait(lambda: self.find(selector, words).click() or True, selector + words)

    def press(self, name):
        def attempt():
            button = self.driver.execute_script(BUTTON, name)
            return button and (button.click() or True)

        self.wait(attempt, name)

    def keys(self, *keys):
        webdriver.ActionChains(self.driver, 0).send_keys(*keys).perform()

    def resize(self, viewport):
        context = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context=context, viewport=viewport)

    def go(self, address):
        self.driver.get(f"{self.url}/#/{address}")

    def _run(self, module, statement, argument):
        """Run a statement of `module` and `argument`, with the page's own copy of the module."""
        self.find(".screen > *")
        script = f"""async (json) => {{
            const [module, argument] = [await import("/static/{module}"), JSON.parse(json)];
            await {statement};
        }}"""
        self.driver.script.execute(script, json.dumps(argument))

    def prefer(self, **choices):
        self._run("state.js", "module.preferences.set(argument)", choices)

    def start(self, game, **settings):
        arguments = {"game": game, "first": None, "second": None, **settings}
        self.go("")
        self.find(".tile")
        self._run("parts/setup.js", "module.startGame(argument)", arguments)
        self.find(".status")

    def open(self, text, screen="analyse", game="chess"):
        self.go(screen)
        self.find("h1", screen.capitalize())
        self.tap(f"select[name=game] [value={game}]")
        self.find("textarea[name=text]").send_keys(text)
        self.press(screen.capitalize())

    def drag(self, *cells, button=0, kind="mouse", mode="play"):
        """Press on the first cell, and let go on the last. `kind` may be "touch"."""
        ends = [self.find(f'[data-mode="{mode}"] [data-cell="{cell}"]') for cell in cells]
        actions = webdriver.ActionChains(self.driver, 0, [PointerInput(kind, kind)]).w3c_actions
        actions.pointer_action.move_to(ends[0]).pointer_down(button)
        actions.pointer_action.move_to(ends[-1]).pointer_up(button)
        actions.perform()

    def click(self, *cells, kind="mouse"):
        for cell in cells:
            self.drag(cell, kind=kind)

    def play(self, *cells):
        count = self.count(".moves .move")
        self.click(*cells)
        self.wait(lambda: self.count(".moves .move") > count, f"the move {cells}")

    def download(self, name):
        """The text of the file that a button saves."""
        before = set(self.downloads.iterdir())
        self.press(name)

        def saved():
            new = set(self.downloads.iterdir()) - before
            is_whole = len(new) == 1 and all(file.suffix != ".part" for file in new)
            return is_whole and new.pop().read_text(encoding="utf-8")

        return self.wait(saved, name)

    def unseen(self, *selectors):
        script = f"return ({IS_SEEN})(arguments[0])"
        return [
            each for each in selectors if not self.driver.execute_script(script, self.find(each))
        ]

    def too_wide(self):
        return self.driver.execute_script(f"return ({TOO_WIDE})()")
