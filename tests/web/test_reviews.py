"""A review that is interrupted goes on from the searches that it had saved."""

import asyncio

from inner_site import inner_visitor

from plyforge.web import reviews


async def until(session, is_reached):
    while not is_reached(session.progress):
        await asyncio.sleep(0.001)


def test_a_suspended_review_goes_on_from_its_saved_searches(tmp_path, monkeypatch):
    given, review_with = [], reviews.review_with

    def spy(engine, record, stop, on_progress, searched):
        def pause_once(done, total):
            on_progress(done, total)
            if done == 2 and len(given) == 1:
                stop.wait()

        given.append(len(searched))
        return review_with(engine, record, stop, pause_once, searched)

    async def interrupt(site, id):
        session = site.studies.session("ann", id)
        await site.reviews.start(session, "alphabeta", 0.25)
        await until(session, lambda progress: progress["done"] == 2)
        site.reviews.suspend()
        await site.scheduler.drain()

    async def finish(site, id):
        site.reviews.resume()
        await until(site.studies.session("ann", id), lambda progress: progress is None)

    monkeypatch.setattr(reviews, "review_with", spy)
    monkeypatch.setattr(reviews, "_SAVE_SECONDS", 0)
    with inner_visitor(tmp_path / "web.sqlite") as ann:
        id = ann.call("study.open", game="tictactoe", text="b2 b1 a1 c3")["id"]
        ann._runner.run(interrupt(ann.site, id))
    with inner_visitor(tmp_path / "web.sqlite") as ann:
        ann._runner.run(finish(ann.site, id))
        assert ann.call("review.follow", id=id)["review"]["mistakes"] == [2]
        assert ann.site.store.holders_of("request") == []
    assert given[0] == 0 < given[1]
