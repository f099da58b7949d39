from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import plyforge as pf
from plyforge.cli.arguments import Depth, Encoding, Force, Json, Nodes, PlayerSpec, Seed, Threads
from plyforge.cli.interrupts import exiting_on_termination, stopping_on_interrupt
from plyforge.core.limits import Limits


def command(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="Records, folders or archives.", readable=False),
    ],
    name: Annotated[
        str | None, Option("--for", metavar="NAME", help="Only this player's games and mistakes.")
    ] = None,
    number: Annotated[
        int | None, Option(metavar="N", min=1, help="Only the Nth game of each FILE.")
    ] = None,
    game: Annotated[
        str | None, Option(metavar="GAME", help="Read only this game. One of your own needs it.")
    ] = None,
    encoding: Encoding = None,
    player: PlayerSpec = "best",
    time: Annotated[
        float | None, Option(metavar="S", help="Seconds for a first look at each position.")
    ] = None,
    depth: Depth = None,
    nodes: Nodes = None,
    threads: Threads = None,
    seed: Seed = None,
    top: Annotated[int, Option(metavar="N", min=0, help="How many mistakes to list a game.")] = 5,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the games here, with the mistakes marked.")
    ] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write a report here.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Find and rank the mistakes in games, and sum up where one player loses most.

    If it is stopped, the finished games are kept, and the same command goes on from there.
    """
    from plyforge.cli import reviews as shown
    from plyforge.review.analysis import review_with
    from plyforge.review.engine import ReviewEngine, seeded
    from plyforge.review.summary import names_in

    limits = Limits(time, depth, nodes)
    spec, options = seeded(player), {"threads": threads, "seed": seed}
    journal = shown.journal_for(files, spec, options, limits, name, number, game)
    own = out if out is not None and journal.has_written(out) else None
    wanted = None if game is None else pf.game(game)
    records, failures = shown.gather(files, wanted, number, own, encoding)
    if name is not None:
        name, records = shown.games_of(name, records)
    shown.check_exports(records, files, out, html, force=force, own=own)

    reviews = shown.recalled(journal, records)
    waiting = [record for place, record in enumerate(records) if place not in reviews]
    with exiting_on_termination(), closing(shown.players(waiting, spec, options)) as players:
        try:
            with stopping_on_interrupt() as stop:
                for place, record in enumerate(records):
                    if place not in reviews:
                        judge = ReviewEngine.of(next(players), limits)
                        with shown.progress(place + 1, len(records)) as on_progress:
                            reviews[place] = review_with(judge, record, stop, on_progress)
                        if reviews[place].complete:
                            journal.keep(reviews[place])
                    shown.print_review(reviews[place], name, top, as_json)
                    if stop.is_set():
                        break
        finally:
            done = [reviews[place] for place in sorted(reviews)]
            judged = [review.record for review in done if review.moves]
            summaries = pf.summarize_reviews(done, name) if judged[1:] and names_in(judged) else []
            summaries = [summary for summary in summaries if name or summary.games > 1]
            shown.export(done, summaries, name, out, html, journal)
    shown.print_conclusions(done, summaries, as_json)
    if (finished := sum(review.complete for review in done)) < len(records):
        shown.say(f"{finished:,} of {len(records):,} games are done. The same command goes on.")
    else:
        journal.discard()
    if failures:
        raise Exit(2)
