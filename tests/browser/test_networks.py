"""The server's owner downloads a network from a review that needed one."""

from mirror import G170_PATH, mirror_in
from playwright.sync_api import expect
from serving import Server


def test_the_owner_gets_a_network_and_reviews_again(open_app, tmp_path, monkeypatch):
    with mirror_in(tmp_path / "data", monkeypatch) as mirror, Server(tmp_path) as server:
        visitor = open_app(server, extra_http_headers={"X-Forwarded-For": "192.0.2.7"})
        visitor.go("review")
        visitor.page.get_by_label("Effort").wait_for()
        expect(visitor.page.get_by_role("button", name="Networks")).to_have_count(0)

        app = open_app(server)
        app.open("(;SZ[9];B[ee];W[cc])", "review", "go")
        app.press("Get a network")
        rows = app.page.locator(".networks li")
        expect(rows.first).to_contain_text("3.8 MB · Licence: CC0")
        assert mirror.asked == []
        app.press("Download b10c384")
        expect(rows.nth(1).get_by_role("alert")).to_contain_text("answered 404")
        app.press("Download g170")
        expect(rows.first).to_contain_text("Installed")
        assert mirror.asked[1:] == [G170_PATH]
        app.press("Close")
        app.press("Redo")
        app.page.locator("dialog").get_by_role("button", name="Review").click()
        expect(app.page.locator(".mistakes")).to_contain_text("Judged with the network g170.")
        for tab in visitor, app:
            tab.page.close()
