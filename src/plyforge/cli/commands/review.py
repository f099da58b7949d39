from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import plyforge as pf
from plyforge.cli.arguments import Depth, Json, Nodes, PlayerSpec, Seed, Threads
from plyforge.cli.interrupts import stopping_on_interrupt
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
    player: PlayerSpec = "best",
    time: Annotated[
        float | None, Option(metavar="S", help="Seconds for each position. Default: 0.25.")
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
    as_json: Json = False,
) -> None:
    """Find and rank the mistakes in games, and sum up where one player loses most.

    Ctrl-C stops it, and writes what is done.
    """
    from plyforge.cli import reviews as shown
    from plyforge.review.summary import names_in, player_among, sides_of

    Limits(time, depth, nodes)  # refuses bad limits before anything is read
    records, failures = shown.gather(files, None if game is None else pf.game(game), number)
    if name is not None:
        name = player_among(records, name)
        records = [record for record in records if sides_of(name, record)]
    shown.check_exports(records, files, out, html)

    reviews: list[pf.Review] = []
    try:
        with stopping_on_interrupt() as stop:
            for record, judge in shown.judges(records, player, threads, seed):
                with shown.progress(len(reviews) + 1, len(records)) as on_progress:
                    limits = {"depth": depth, "nodes": nodes}
                    reviews.append(
                        pf.review_record(
                            record, judge, time=time, **limits, stop=stop, on_progress=on_progress
                        )
                    )
                shown.print_review(reviews[-1], name, top, as_json)
                if stop.is_set():
                    break
    finally:
        judged = [review.record for review in reviews if review.moves]
        summaries = pf.summarize_reviews(reviews, name) if judged[1:] and names_in(judged) else []
        summaries = [summary for summary in summaries if name or summary.games > 1]
        shown.print_summaries(summaries, as_json)
        shown.export(reviews, summaries, name, out, html)
    if failures:
        raise Exit(2)
