from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import plyforge as pf
from plyforge.cli import arguments
from plyforge.cli.interrupts import exiting_on_termination, stopping_on_interrupt
from plyforge.cli.output import print_status
from plyforge.core.limits import Limits


def command(
    files: arguments.RecordFiles,
    name: Annotated[
        str | None, Option("--for", metavar="NAME", help="Only this player's games and mistakes.")
    ] = None,
    number: Annotated[
        int | None, Option(metavar="N", min=1, help="Only the Nth game of each FILE.")
    ] = None,
    game: arguments.OnlyGame = None,
    encoding: arguments.Encoding = None,
    player: arguments.PlayerSpec = "best",
    time: arguments.FirstLookTime = None,
    depth: arguments.Depth = None,
    nodes: arguments.Nodes = None,
    threads: arguments.Threads = None,
    seed: arguments.Seed = None,
    top: Annotated[int, Option(metavar="N", min=0, help="How many mistakes to list a game.")] = 5,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the games here, with the mistakes marked.")
    ] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write a report here.")] = None,
    force: arguments.Force = False,
    as_json: arguments.Json = False,
) -> None:
    """Find and rank the mistakes in games, and sum up where one player loses most.

    If it is stopped, the finished games are kept, and the same command goes on from there.
    """
    from plyforge.cli import reviews as steps
    from plyforge.review.analysis import review_with
    from plyforge.review.engine import ReviewEngine, seeded
    from plyforge.review.summary import names_in

    limits = Limits(time, depth, nodes)
    spec, options = seeded(player), {"threads": threads, "seed": seed}
    journal = steps.open_journal(files, spec, options, limits, name, number, game)
    own = out if out is not None and journal.has_written(out) else None
    wanted = None if game is None else pf.game(game)
    records, failures = steps.read_games(files, wanted, number, own, encoding)
    if name is not None:
        name, records = steps.games_of(name, records)
    steps.check_exports(records, files, out, html, force=force, own=own)

    specs = steps.judges_for(records, spec, limits, journal, may_offer=not as_json)
    reviews = steps.resumed(journal.load, records)
    waiting = [record for index, record in enumerate(records) if index not in reviews]
    with exiting_on_termination(), closing(steps.players_for(waiting, specs, options)) as players:
        try:
            with stopping_on_interrupt() as stop:
                for index, record in enumerate(records):
                    if index not in reviews:
                        engine = ReviewEngine.of(next(players), limits)
                        with steps.progress_bar(index + 1, len(records)) as on_progress:
                            reviews[index] = review_with(engine, record, stop, on_progress)
                        if reviews[index].complete:
                            journal.save(reviews[index])
                    steps.print_review(reviews[index], name, top, as_json)
                    if stop.is_set():
                        break
        finally:
            done = [reviews[index] for index in sorted(reviews)]
            judged = [review.record for review in done if review.moves]
            summaries = pf.summarize_reviews(done, name) if judged[1:] and names_in(judged) else []
            summaries = [summary for summary in summaries if name or summary.games > 1]
            steps.export(done, summaries, name, out, html, journal)
    steps.print_conclusions(done, summaries, as_json)
    if (finished := sum(review.complete for review in done)) < len(records):
        print_status(f"{finished:,} of {len(records):,} games are done. The same command goes on.")
    else:
        journal.discard()
    if failures:
        raise Exit(2)
