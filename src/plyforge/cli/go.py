"""Go's scoring and its life-and-death problems, for `score` and `solve`."""

from __future__ import annotations

import sys
import textwrap
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import plyforge as pf
from plyforge.cli.output import emit, print_status
from plyforge.cli.positions import PositionOptions

if TYPE_CHECKING:
    from plyforge.core.compiled import CompiledState
    from plyforge.games.go.counting.final_score import FinalScore


def require_go(game: pf.Game, what: str) -> None:
    if game.origin.source != "go":
        raise pf.InputError(f"{what} is for go, and not for {game.name}")


def print_score(given: pf.State, *, dead: str | None, may_ask: bool, as_json: bool) -> None:
    """Count a game, with these `dead` chains if they are given. It may ask about unclear ones."""
    from plyforge.games.go.counting import final_score
    from plyforge.games.go.search_hooks import final_ownership, has_stones_to_agree
    from plyforge.players.network_choice import counting_network

    state = cast("CompiledState", given if dead is None else given.agree(dead.replace(",", " ")))
    network = counting_network(state) if has_stones_to_agree(state) else None
    count = final_score.count(state, final_ownership(state, network) if network else None)
    if may_ask and count.is_finished and count.unclear:
        count = ask_about_unclear(state, count)
    text = _score_text(count)
    if count.is_finished and count.unclear:
        text += '\nPlay on, or name every dead chain with --dead "A B".'
    if network:
        text += f"\nCounted with the network {network.model.name}."
    emit(as_json, count.to_json() | ({"network": network.model.name} if network else {}), text)


def _score_text(count: FinalScore) -> str:
    """The board with its dead stones in lower case, the result, and what it rests on."""
    facts, game = count.to_json(), count.state.game
    filled = (
        f"{game.side_name(side)} {' '.join(at)}" for side, at in facts["filled"].items() if at
    )
    details = {
        "Dead": " ".join(facts["dead"]),
        "In seki": " ".join(facts["seki"]),
        "Played before the count": "; ".join(filled),
    }
    rows = [f"{name}: {points}" for name, points in details.items() if points]
    verdict = "Result" if count.sure else "Estimate"
    rows.append(f"{verdict}: {facts['result'] if count.winner else 'a draw'} ({count.terms})")
    if count.question:
        rows.append(f"Not sure. {count.question}")
    return "\n".join([count.state.draw(), "", *(textwrap.fill(row, 100) for row in rows)])


def ask_about_unclear(state: CompiledState, count: FinalScore) -> FinalScore:
    """The count again, once the person at the terminal has ruled on each unclear chain."""
    from plyforge.games.go.counting import final_score

    print(f"{count.state.draw()}\n")
    dead = set(count.dead)
    for stones in count.unclear:
        guess, answer = "y" if stones[0] in dead else "n", "?"
        while answer not in ("y", "n"):
            print(f"Dead: {' '.join(stones)}? y or n [{guess}] ", end="", flush=True)
            if not (line := sys.stdin.readline()):
                return count
            answer = line.strip().lower()[:1] or guess
        dead = dead | set(stones) if answer == "y" else dead - set(stones)
    return final_score.count(state.agree(dead))


def problem_in(
    setup: PositionOptions, game: pf.Game, target: str | None
) -> tuple[pf.State, str] | None:
    """A position and its target, if one is named or marked.

    A problem's moves are its answer, so unless told where, it starts at the mark.
    """
    if target is not None:
        require_go(game, "--target")
    elif game.origin.source != "go":
        return None
    from plyforge.records.go.problems import marked_problem

    record = _record_of(setup, game)
    if record is None or (marked := marked_problem(record)) is None:
        if target is not None:
            return setup.state(game), target
        if record is not None and "MA" in (record.root.extras or {}):
            print_status("No MA mark is on a stone, so this solves the whole game. See --target.")
        return None
    is_told = setup.record_move is not None or setup.record_ply is not None
    state = setup.state(game) if is_told else marked[0].play_all(setup.moves)
    return state, marked[1] if target is None else target


def _record_of(setup: PositionOptions, game: pf.Game) -> pf.GameRecord | None:
    if setup.record is not None and setup.position is None:
        return pf.read_record(setup.record, game, number=setup.number or 1)
    if setup.position is not None and "MA" in setup.position:
        replace(setup, moves="").state(game)  # refuses a bad position in the usual words
        return next(pf.parse_records(setup.position, game))
    return None


def print_life(state: pf.State, life: pf.LifeAndDeath, as_json: bool) -> None:
    answer = life.status or f"not proven, as {life.why}"
    mover = state.game.side_name(state.to_move)
    rows = [state.draw(), "", f"{life.target} with {mover} to move: {answer}"]
    if life.move:
        rows.append(f"Move: {life.move}")
    elif life.status == "ko":
        rows.append(f"{mover} must play a ko threat first.")
    elif life.status:
        rows.append(f"{mover} has no move that changes this.")
    if len(life.line) > 1:
        rows.append(f"Line: {' '.join(life.line)}")
    if life.tries:
        rows.append("Other tries:" if life.move else "Tries:")
    for each in life.tries:
        verdict: str | None = "a worse ko" if each.status == life.status == "ko" else each.status
        if each.works:
            verdict = f"{each.status}, as good"
        refutation = f" by {' '.join(each.line)}" if each.reply not in (None, "pass") else ""
        rows.append(f"{each.move:>6}  {verdict or 'not proven'}{refutation}")
    rows.append(f"{life.nodes:,} nodes in {life.seconds:.2f} s")
    emit(as_json, life.to_json(), "\n".join(rows))
