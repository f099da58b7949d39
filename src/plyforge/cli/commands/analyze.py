from __future__ import annotations

import math
import textwrap
from typing import Annotated

from typer import Option

import plyforge as pf
from plyforge.cli import arguments
from plyforge.cli.analysis import board_rows, candidate_rows, opening_of, opening_rows, reason_rows
from plyforge.cli.interrupts import stopping_on_interrupt
from plyforge.cli.output import emit, print_status
from plyforge.cli.positions import PositionOptions
from plyforge.core.limits import Limits

_QUIET_SECONDS = 0.02  # iterations that end sooner scroll by too fast to be worth showing


def command(
    game: arguments.GameSpec,
    setup: PositionOptions,
    player: arguments.PlayerSpec = "best",
    time: arguments.Seconds = None,
    depth: arguments.Depth = None,
    nodes: arguments.Nodes = None,
    infinite: Annotated[bool, Option("--infinite", help="Think until Ctrl-C.")] = False,
    multipv: Annotated[int | None, Option(metavar="N", help="Show the N best moves.")] = None,
    threads: arguments.Threads = None,
    seed: arguments.Seed = None,
    eco: arguments.Eco = None,
    batch: arguments.Batch = None,
    as_json: arguments.Json = False,
) -> None:
    """Find the best move, with its score and line.

    With no limit it thinks for a second. Ctrl-C stops it with the best move so far. If dice are
    to be rolled, it first rolls them, by --seed.
    """
    from plyforge.players.network_choice import pinned

    rules = pf.game(game)
    time = math.inf if infinite and time is None else time
    limits = Limits(time, depth, nodes)  # refuses bad limits before anything is compiled or drawn
    if multipv is not None and multipv < 1:
        raise pf.OptionError(f"--multipv must be at least 1, not {multipv}")

    def respond(state: pf.State) -> None:
        given, state = state, state.after_rolls(seed)
        rolled = state.moves[len(given.moves) :]
        state.require_ongoing()
        opening = opening_of(state, eco)
        is_live = not as_json and batch is None
        searcher.prepare()
        searcher.new_game()
        if rolled and not as_json:
            print(f"Rolled: {' '.join(rolled)}")
        if is_live:
            print(state, *opening_rows(opening), "", sep="\n", flush=True)
        with stopping_on_interrupt() as stop:
            analysis = searcher.analyze(
                state,
                time=time,
                depth=depth,
                nodes=nodes,
                multipv=multipv or 1,
                stop=stop,
                on_update=(lambda update: _show_progress(state, update)) if is_live else None,
            )
        lines = {"lines": [line.to_json() for line in analysis.lines]} if multipv else {}
        data = analysis.to_json() | lines | opening | ({"rolled": rolled} if rolled else {})
        emit(as_json, data, "" if as_json else _result_text(state, analysis))
        if stop.is_set() and batch is not None:
            raise KeyboardInterrupt

    with pf.player(pinned(player, rules, limits), rules, threads=threads, seed=seed) as searcher:
        if setup == PositionOptions() and batch is None:
            searcher.prepare()  # no position can be refused, so compile all side by side
        setup.for_each_state(rules, batch, as_json, respond)


def _show_progress(state: pf.State, update: pf.Analysis) -> None:
    if update.seconds >= _QUIET_SECONDS:
        effort = f"depth {update.depth:>2} {update.seconds:6.2f} s {update.nodes:>13,} nodes"
        line = textwrap.shorten(" ".join(state.labels(update.pv)), 50, placeholder=" ...")
        print_status(f"{effort}  {update.score!s:>7}  {line}")


def _result_text(state: pf.State, analysis: pf.Analysis) -> str:
    if analysis.from_book:
        return f"Book move: {state.label(analysis.move)}"
    kind = "" if analysis.score.proven else "forecast "
    mover = state.game.side_name(state.to_move)
    rows = [
        f"Best move: {state.label(analysis.move)}",
        f"Score: {kind}{analysis.score} for {mover}",
    ]
    is_guided = analysis.policy is not None
    if is_guided and not analysis.score.proven:
        rows.append(f"Win rate: {analysis.score.win_rate:.1%}")
    if len(analysis.lines) == 1:
        rows.append(f"Line: {' '.join(state.labels(analysis.pv))}")
    elif is_guided:
        rows += candidate_rows(state, analysis)
    else:
        for rank, line in enumerate(analysis.lines, 1):
            rows.append(f"{rank:>2}. {line.score!s:>7}  {' '.join(state.labels(line.pv))}")
    rows += board_rows(state, analysis) + reason_rows(analysis)
    rows += [f"Network: {analysis.network}"] if analysis.network else []
    if analysis.nodes and analysis.seconds:
        effort = f"{analysis.nodes:,} nodes in {analysis.seconds:.2f} s"
        speed = analysis.nodes / analysis.seconds
        rows.append(f"Depth {analysis.depth}, {effort} ({speed:,.0f} a second)")
    return "\n".join(rows)
