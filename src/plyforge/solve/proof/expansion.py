"""Listing a node's children, and saying what is known of each without searching it.

A return to a position of the current line counts as a defence: an attacker who can win at all can
do so without going round in a circle. That fails where a repetition can lose for the defender, so
meeting one makes the run `doubtful`. A run `by_line` assumes nothing and follows the rules.
"""

from typing import Any

from plyforge.core import contract
from plyforge.core.contract import ONGOING, win_for
from plyforge.core.evaluator import NOT_KNOWN, tablebase_value
from plyforge.core.state_kernels import repetition_distance
from plyforge.jit import Array, clone, kernel, offers, words_at
from plyforge.solve.outlook import outlook
from plyforge.solve.proof.nodes import (
    FOREVER,
    UNTIED,
    Node,
    Run,
    is_held,
    is_open,
    set_held,
    set_numbers,
    set_won,
)
from plyforge.solve.proof.transposition import Entry, anticipate, line_key, look_up, remember

_WHOLE_LINE = 0  # as a tie
# With an outlook, a level position's proof number is so many times larger, and it halves with
# every so much of a lead. The disproof number doubles, more slowly.
_LEVEL, _PROOF_HALVES, _DISPROOF_DOUBLES = 65_536, 40, 100
_WORST_OUTLOOK, _WON_OUTLOOK = -100, 400


@kernel(inline=True)
def expand(
    run: Run, table: Array[Entry], evaluator: Any, pos: Any, room: Array[Node], ply: int
) -> int:
    """Put the children of `pos` at the front of `room`, and count them.

    Once a defence is found, the defender's other moves are left out.
    """
    attacks = contract.to_move(pos) == run.attacker
    count = _forcing_moves(run, pos, ply) if attacks and run.forcing else _moves(run, pos, ply, 0)
    for index in range(count):
        room[index].move = run.moves[index]

    # The table is read in a second pass, by when its entries have reached the processor's cache.
    for index in range(count):
        child, after = room[index], clone(pos)
        contract.play(after, child.move)
        identify(run, after, child, ply + 1)
        anticipate(table, child.key)
        _judge(run, evaluator, after, child, ply + 1)
    for index in range(count):
        child = room[index]
        is_new = is_open(child) and not look_up(run, table, child, ply + 1)
        is_worth_a_look = is_new and (offers(evaluator, outlook) or not child.attacks)
        if is_open(child) and (ply + 1 == run.horizon or is_worth_a_look):
            _estimate(run, table, evaluator, pos, child, ply + 1)
        if is_held(child) and not attacks:
            return index + 1
    return count


@kernel(inline=True)
def identify(run: Run, pos: Any, node: Node, ply: int) -> None:
    """Make `node` an open leaf that stands for `pos`."""
    key = contract.key(pos)
    node.key = line_key(run, ply, key) if run.by_line else key
    node.attacks = contract.to_move(pos) == run.attacker
    node.expanded = False
    set_numbers(node, 1, 1)


@kernel(inline=True)
def enter(run: Run, pos: Any, node: Node, ply: int) -> None:
    """Make `pos` the last position of the current line."""
    words_at(run.past_address, run.known + ply + 1)[run.known + ply] = contract.trace(pos)
    run.lines[ply + 1] = line_key(run, ply, node.key)


@kernel(inline=False)
def _moves(run: Run, pos: Any, ply: int, first: int) -> int:
    """Put the legal moves in `run.moves[first:]`, and count them."""
    past, out = words_at(run.past_address, run.known + ply), run.moves[first:]
    return contract.drop_repeats(pos, past, out, contract.moves(pos, out))


@kernel(inline=True)
def _forcing_moves(run: Run, pos: Any, ply: int) -> int:
    """The moves that threaten the defender, or end the game."""
    if offers(pos, contract.forcing_moves) and not offers(pos, contract.drop_repeats):
        return contract.forcing_moves(pos, run.moves)
    listed, count = _moves(run, pos, ply, 0), 0
    for index in range(listed):
        move = run.moves[count] = run.moves[index]
        after = clone(pos)
        contract.play(after, move)
        count += (
            contract.outcome(after) != ONGOING
            or contract.threatened(after)
            or _moves(run, after, ply + 1, listed) == 0
        )
    return count


@kernel(inline=True)
def _end(run: Run, node: Node, result: int, tie: int) -> None:
    if result == win_for(run.attacker):
        set_won(node, 0)
    else:
        set_held(node, FOREVER, UNTIED if run.by_line else tie)


@kernel(inline=True)
def end_without_children(run: Run, pos: Any, node: Node, ply: int) -> None:
    """Either there is no legal move, or the attacker has run out of threats."""
    result = contract.no_moves(pos)
    is_over = result == win_for(run.attacker) and _moves(run, pos, ply, 0) == 0
    _end(run, node, result if is_over else ONGOING, UNTIED)


@kernel(inline=True)
def _judge(run: Run, evaluator: Any, pos: Any, node: Node, ply: int) -> None:
    """Settle the node if the rules or the endgame tables do. No moves is noticed elsewhere."""
    result = contract.outcome(pos)
    if result != ONGOING:
        _end(run, node, result, UNTIED)
    elif contract.claimable(pos):
        has_moves = _moves(run, pos, ply, 0) > 0
        _end(run, node, contract.DRAW if has_moves else contract.no_moves(pos), _WHOLE_LINE)
    elif contract.lookback(pos) == 0 and offers(evaluator, tablebase_value):
        # With no history to look back on, what the tables say is the whole truth.
        value = tablebase_value(evaluator, pos)
        if value != NOT_KNOWN:
            winner = contract.to_move(pos) ^ (value < 0)
            _end(run, node, win_for(winner) if value else contract.DRAW, UNTIED)
    else:
        _judge_repetition(run, pos, node, ply)


@kernel(inline=True)
def _judge_repetition(run: Run, pos: Any, node: Node, ply: int) -> None:
    past = words_at(run.past_address, run.known + ply)
    span = _plies_since(pos, past, ply)
    if span == 0:
        return
    ending = repetition_distance(pos, past, contract.REPETITIONS(pos) - 1)
    if run.by_line and ending:
        _end(run, node, contract.repetition(pos, ending), UNTIED)
    elif (span <= ply or ending) and not (run.by_line and contract.lookback(pos)):
        is_foul = contract.repetition(pos, ending or span) == win_for(run.attacker)
        run.doubtful |= is_foul and not run.by_line
        set_held(node, FOREVER, ply - span if span <= ply else UNTIED)


@kernel(inline=True)
def _plies_since(pos: Any, past: Array[int], ply: int) -> int:
    """How long ago `pos` last arose, or zero. Without a rule on repetition it still may have."""
    has_rule = offers(pos, contract.REPETITIONS) or offers(pos, contract.drop_repeats)
    trace = contract.trace(pos)
    for span in range(1, (min(contract.lookback(pos), len(past)) if has_rule else ply) + 1):
        if past[len(past) - span] == trace:
            return span
    return 0


@kernel(inline=True)
def _estimate(
    run: Run, table: Array[Entry], evaluator: Any, before: Any, node: Node, ply: int
) -> None:
    """Look at a new leaf. The fewer moves the defender has, the easier a proof should be."""
    pos = clone(before)
    contract.play(pos, node.move)
    count = _moves(run, pos, ply, 0)
    if count == 0:
        _end(run, node, contract.no_moves(pos), UNTIED)
    elif ply == run.horizon:
        set_held(node, 0, UNTIED)
    else:
        replies = 1 if node.attacks else count
        set_numbers(node, replies, 1)
        if offers(evaluator, outlook):
            _weigh(node, replies, outlook(evaluator, pos))
        remember(run, table, node, ply, 0)


@kernel
def _weigh(node: Node, replies: int, value: int) -> None:
    """Send the search where the attacker is ahead: proofs are far smaller there."""
    lead = max(_WORST_OUTLOOK, value if node.attacks else -value)
    proof = replies * _LEVEL * 2.0 ** (-lead / _PROOF_HALVES)
    set_numbers(node, 1 + int(proof), 1 + int(2.0 ** (min(lead, _WON_OUTLOOK) / _DISPROOF_DOUBLES)))
