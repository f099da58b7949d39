"""One Chromium for all the tests, and for each a new visitor whose console must stay clean."""

import pytest
from browsing import App, chromium
from serving import PATIENCE


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: Playwright keeps an event loop running, which others need."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_app(browser, server):
    """Opens the app, or other `html` in its place, as a new visitor.

    Further keywords are those of a context, such as `has_touch`.
    """
    apps = []

    def open_app(at=server, html=None, **settings):
        context = browser.new_context(
            **{"base_url": at.url, "reduced_motion": "reduce", **settings}
        )
        if html is not None:
            context.set_default_timeout(1000 * PATIENCE)
            context.route("**/", lambda route: route.fulfill(response=route.fetch(), body=html))
        apps.append(App(context.new_page(), at.url))
        return apps[-1]

    yield open_app
    for app in apps:
        app.page.context.close()
    assert [complaint for app in apps for complaint in app.complaints] == []


@pytest.fixture
def app(open_app):
    return open_app()
