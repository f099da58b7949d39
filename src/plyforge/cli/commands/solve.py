from __future__ import annotations

import logging
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Timer
from typing import TYPE_CHECKING, Annotated

from typer import Option

import plyforge as pf
from plyforge.cli.arguments import Batch, Force, GameSpec, Json, Nodes, Seconds, Threads
from plyforge.cli.interrupts import stopping_on_interrupt
from plyforge.cli.output import emit, print_status
from plyforge.cli.positions import PositionOptions
from plyforge.outputs import check_output

if TYPE_CHECKING:
    from plyforge.solve.solution import Solution

_METHODS = (
    "auto; alphabeta; whole (count and value every position); proof (proof-number search); "
    "or checks (the same with checks only, for mating problems)."
)


def command(
    game: GameSpec,
    setup: PositionOptions,
    method: Annotated[str, Option(metavar="NAME", help=_METHODS)] = "auto",
    target: Annotated[
        str | None,
        Option(metavar="POINT", help="In Go, prove the chain there alive, dead, ko or seki."),
    ] = None,
    time: Seconds = None,
    nodes: Nodes = None,
    threads: Threads = None,
    memory: Annotated[int | None, Option(metavar="MB", help="For all the tables together.")] = None,
    book: Annotated[bool, Option(help="Use the opening book and the endgame tables.")] = True,
    endgames: Annotated[
        Path | None, Option(metavar="DIR", help="The folder of checkers or Syzygy tables.")
    ] = None,
    all_moves: Annotated[
        bool, Option("--all-moves", help="Solve each legal move; each gets the limits.")
    ] = False,
    proof: Annotated[
        Path | None, Option(metavar="FILE", help="Save the checked proof of a win or a loss.")
    ] = None,
    verify: Annotated[
        Path | None, Option(metavar="FILE", help="Check a saved proof instead of searching.")
    ] = None,
    batch: Batch = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Changes nothing: solving draws no random numbers.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Prove a position won, drawn or lost, with a best move and the distance.

    With no limit it goes on until it has a proof. Out of time, or on Ctrl-C, it says "not proven"
    and what it knows. In Go, --target or a record's MA asks for life and death instead.
    In a game with dice it gives the exact expected result.
    """
    from plyforge.cli.go import print_life, problem_in
    from plyforge.solve.methods import Solver
    from plyforge.solve.solution import Budget, best_of

    Budget.of(time, nodes)  # refuses bad limits before anything is printed
    if proof is not None:
        method = _method_for_proof(method, batch is not None or all_moves)
        check_output(proof, [".json"], force=force)
    rules = pf.game(game)
    is_plain = method == "auto" and not (all_moves or proof or verify or batch)
    if target is not None and not is_plain:
        raise pf.InputError(
            "--target goes with none of --method, --all-moves, --proof, --verify and --batch"
        )
    if is_plain and (problem := problem_in(setup, rules, target)):
        with stopping_on_interrupt() as stop, _reminding_if_slow(time is None and nodes is None):
            life = pf.life_and_death(*problem, time=time, nodes=nodes, memory=memory, stop=stop)
        print_life(problem[0], life, as_json)
        return
    solver = Solver(
        rules,
        method=method,
        threads=1 if threads is None else threads,
        memory=memory,
        book=book,
        endgames=endgames,
    )
    if verify is not None:
        if setup != PositionOptions() or batch or proof or all_moves:
            raise pf.InputError(
                "--verify checks a proof of its own position, and does nothing else"
            )
        _show_verified(solver.verify(verify), as_json)
        return

    def respond(state: pf.State) -> None:
        if batch is None and not as_json:
            print(f"{state}\n", flush=True)
        with stopping_on_interrupt() as stop, _reminding_if_slow(time is None and nodes is None):
            if all_moves:
                lines = solver.solve_moves(state, time=time, nodes=nodes, stop=stop)
                found = best_of(lines)
            else:
                lines, found = [], solver.solve(state, time=time, nodes=nodes, stop=stop)
        data = found.to_json() | ({"lines": [line.to_json() for line in lines]} if lines else {})
        describe = _result_text if batch is None else _one_line
        emit(as_json, data, describe(state, found, lines))
        if proof is not None:
            _save_proof(found, proof)
        if stop.is_set() and batch is not None:
            raise KeyboardInterrupt

    setup.for_each_state(rules, batch, as_json, respond)


def _show_verified(found: Solution, as_json: bool) -> None:
    assert found.proof is not None
    state = found.proof.state
    data = found.to_json() | {"position": state.position}
    emit(as_json, data, f"{state}\n\n{_result_text(state, found, [])}")


def _method_for_proof(method: str, is_many: bool) -> str:
    if is_many or method not in ("auto", "proof", "checks"):
        raise pf.InputError("--proof saves the proof of one position, by --method proof or checks")
    return "proof" if method == "auto" else method


def _save_proof(found: Solution, file: Path) -> None:
    if found.proof is None:
        print_status(f"There is no winning strategy to save, so {file} is not written.")
    else:
        found.proof.save(file)


@contextmanager
def _reminding_if_slow(is_unlimited: bool) -> Iterator[None]:
    reminder = Timer(20, logging.getLogger("plyforge").info, ["No proof yet. Ctrl-C gives up."])
    if is_unlimited:
        reminder.start()
    try:
        yield
    finally:
        reminder.cancel()


def _one_line(state: pf.State, found: Solution, lines: list[Solution]) -> str:
    shown = [f"{state.label(s.move)} {s}" if s.move else str(s) for s in lines or [found]]
    return f"{state.position}: {'; '.join(shown)}"


def _result_text(state: pf.State, found: Solution, lines: list[Solution]) -> str:
    game = state.game
    rows = [f"Result for {game.side_name(state.to_move)}: {found}"]
    if found.move:
        rows.append(f"{'Best move' if found.is_solved else 'Move'}: {state.label(found.move)}")
    if len(found.pv) > 1:
        rows.append(textwrap.fill(f"Line: {' '.join(state.labels(found.pv))}", 100))
    rows += [f"{state.label(line.pv[0]):>8}  {line}" for line in lines]
    if found.tally:
        rows.append(
            f"{found.positions:,} positions: {game.sides[0]} wins {found.tally['first']:,}, "
            f"{game.sides[1]} wins {found.tally['second']:,}, {found.tally['draw']:,} are drawn"
        )
    if found.proof:
        rows.append(f"The checker accepts the proof, of {found.proof.size:,} positions.")
    rows.append(f"Method {found.method}, {found.nodes:,} nodes in {found.seconds:.2f} s")
    return "\n".join(rows)
