"""Expanding a node: generating its children, and evaluating each without searching it.

A repetition of a position on the current path counts as a disproof, since an attacker who can win
at all can do so without repeating. That fails where a repetition can lose for the defender, as
perpetual check does in shogi, so meeting one sets `needs_recheck`. A search `by_path` makes no such
assumption and follows the rules exactly.
"""

from typing import Any

from plyforge.core import contract
from plyforge.core.contract import ONGOING, win_for
from plyforge.core.dfpn import nodes, transposition
from plyforge.core.dfpn.nodes import DfpnContext, DfpnNode, Nodes, assess_leaf, heuristic_value
from plyforge.core.dfpn.transposition import Entries
from plyforge.core.evaluator import NOT_KNOWN, tablebase_value
from plyforge.core.state_kernels import repetition_distance
from plyforge.jit import Array, clone, kernel, offers, words_at

_WHOLE_PATH = 0  # as a `repetition_ply`
# With a heuristic value, pn = replies * _LEVEL * 2 ** (-lead / _PROOF_HALVES), and
# dn = 2 ** (lead / _DISPROOF_DOUBLES), where the lead is the attacker's.
_LEVEL, _PROOF_HALVES, _DISPROOF_DOUBLES = 65_536, 40, 100
_MIN_LEAD, _MAX_LEAD = -100, 400


@kernel(inline=True)
def expand(
    ctx: DfpnContext, table: Entries, evaluator: Any, pos: Any, stack: Nodes, ply: int
) -> int:
    """Put the children of `pos` at the front of `stack`, and count them.

    Once a child of an AND node is disproven, the remaining moves are left out. So they are
    after a win on the spot at an OR node, if leaves are costly to assess.
    """
    is_or_node = contract.to_move(pos) == ctx.attacker
    is_forcing = is_or_node and ctx.forcing
    count = _forcing_moves(ctx, pos, ply) if is_forcing else _moves(ctx, pos, ply, 0)
    for index in range(count):
        stack[index].move = ctx.moves[index]

    # The table is read in a second pass, by when its entries have reached the processor's cache.
    for index in range(count):
        child, after = stack[index], clone(pos)
        contract.play(after, child.move)
        init_node(ctx, after, child, ply + 1)
        transposition.prefetch_entry(table, child.key)
        _evaluate_terminal(ctx, evaluator, after, child, ply + 1)
    for index in range(count):
        child = stack[index]
        if nodes.is_unsolved(child):
            is_new = not transposition.probe_entry(ctx, table, child, ply + 1)
            has_heuristic = offers(evaluator, heuristic_value) or offers(pos, assess_leaf)
            needs_init = is_new and (has_heuristic or not child.is_or_node)
            if nodes.is_unsolved(child) and (ply + 1 == ctx.horizon or needs_init):
                _init_leaf(ctx, table, evaluator, pos, child, ply + 1)
        if nodes.is_disproven(child) and not is_or_node:
            return index + 1
        if offers(pos, assess_leaf) and is_or_node and nodes.is_proven(child) and child.plies == 0:
            return index + 1
    return count


@kernel(inline=True)
def init_node(ctx: DfpnContext, pos: Any, node: DfpnNode, ply: int) -> None:
    """Make `node` an unsolved leaf that stands for `pos`."""
    key = contract.key(pos)
    node.key = transposition.path_key(ctx, ply, key) if ctx.by_path else key
    node.is_or_node = contract.to_move(pos) == ctx.attacker
    node.expanded = False
    nodes.set_numbers(node, 1, 1)


@kernel(inline=True)
def push_path(ctx: DfpnContext, pos: Any, node: DfpnNode, ply: int) -> None:
    """Make `pos` the last position of the current path."""
    index = ctx.history_length + ply
    words_at(ctx.past_address, index + 1)[index] = contract.trace(pos)
    ctx.path_keys[ply + 1] = transposition.path_key(ctx, ply, node.key)


@kernel(inline=False)
def _moves(ctx: DfpnContext, pos: Any, ply: int, first: int) -> int:
    """Put the legal moves in `ctx.moves[first:]`, and count them."""
    past, out = words_at(ctx.past_address, ctx.history_length + ply), ctx.moves[first:]
    return contract.drop_repeats(pos, past, out, contract.moves(pos, out))


@kernel(inline=True)
def _forcing_moves(ctx: DfpnContext, pos: Any, ply: int) -> int:
    """The moves that threaten the defender, or end the game."""
    if offers(pos, contract.forcing_moves) and not offers(pos, contract.drop_repeats):
        return contract.forcing_moves(pos, ctx.moves)
    listed, count = _moves(ctx, pos, ply, 0), 0
    for index in range(listed):
        move = ctx.moves[count] = ctx.moves[index]
        after = clone(pos)
        contract.play(after, move)
        count += (
            contract.outcome(after) != ONGOING
            or contract.threatened(after)
            or _moves(ctx, after, ply + 1, listed) == 0
        )
    return count


@kernel(inline=True)
def _set_result(ctx: DfpnContext, node: DfpnNode, result: int, repetition_ply: int) -> None:
    if result == win_for(ctx.attacker):
        nodes.set_proven(node, 0)
    else:
        nodes.set_disproven(node, nodes.FOREVER, nodes.ANY_PATH if ctx.by_path else repetition_ply)


@kernel(inline=True)
def end_without_children(ctx: DfpnContext, pos: Any, node: DfpnNode, ply: int) -> None:
    """Either there is no legal move, or the attacker has run out of threats."""
    result = contract.no_moves(pos)
    is_over = result == win_for(ctx.attacker) and _moves(ctx, pos, ply, 0) == 0
    _set_result(ctx, node, result if is_over else ONGOING, nodes.ANY_PATH)


@kernel(inline=True)
def _evaluate_terminal(
    ctx: DfpnContext, evaluator: Any, pos: Any, node: DfpnNode, ply: int
) -> None:
    """Solve the node if the rules or the tablebases decide it. Having no move is found later."""
    result = contract.outcome(pos)
    if result != ONGOING:
        _set_result(ctx, node, result, nodes.ANY_PATH)
    elif contract.claimable(pos):
        has_moves = _moves(ctx, pos, ply, 0) > 0
        _set_result(ctx, node, contract.DRAW if has_moves else contract.no_moves(pos), _WHOLE_PATH)
    elif contract.lookback(pos) == 0 and offers(evaluator, tablebase_value):
        # No earlier position can be repeated from here, so the tables' result is exact.
        value = tablebase_value(evaluator, pos)
        if value != NOT_KNOWN:
            winner = contract.to_move(pos) ^ (value < 0)
            _set_result(ctx, node, win_for(winner) if value else contract.DRAW, nodes.ANY_PATH)
    else:
        _evaluate_repetition(ctx, pos, node, ply)


@kernel(inline=True)
def _evaluate_repetition(ctx: DfpnContext, pos: Any, node: DfpnNode, ply: int) -> None:
    past = words_at(ctx.past_address, ctx.history_length + ply)
    span = _plies_since(pos, past, ply)
    if span == 0:
        return
    ending = repetition_distance(pos, past, contract.REPETITIONS(pos) - 1)
    if ctx.by_path and ending:
        _set_result(ctx, node, contract.repetition(pos, ending), nodes.ANY_PATH)
    elif (span <= ply or ending) and not (ctx.by_path and contract.lookback(pos)):
        loses_for_defender = contract.repetition(pos, ending or span) == win_for(ctx.attacker)
        ctx.needs_recheck |= loses_for_defender and not ctx.by_path
        nodes.set_disproven(node, nodes.FOREVER, ply - span if span <= ply else nodes.ANY_PATH)


@kernel(inline=True)
def _plies_since(pos: Any, past: Array[int], ply: int) -> int:
    """The plies since `pos` last arose, or 0. With no repetition rule, only the path counts."""
    has_rule = offers(pos, contract.REPETITIONS) or offers(pos, contract.drop_repeats)
    trace = contract.trace(pos)
    for span in range(1, (min(contract.lookback(pos), len(past)) if has_rule else ply) + 1):
        if past[len(past) - span] == trace:
            return span
    return 0


@kernel(inline=True)
def _init_leaf(
    ctx: DfpnContext, table: Entries, evaluator: Any, before: Any, node: DfpnNode, ply: int
) -> None:
    """Initialise a new leaf by mobility: the fewer replies, the easier a proof should be."""
    pos = clone(before)
    contract.play(pos, node.move)
    if offers(pos, assess_leaf) and ply < ctx.horizon:
        assess_leaf(pos, node)
        transposition.store_entry(ctx, table, node, ply, 0)
        return
    count = _moves(ctx, pos, ply, 0)
    if count == 0:
        _set_result(ctx, node, contract.no_moves(pos), nodes.ANY_PATH)
    elif ply == ctx.horizon:
        nodes.set_disproven(node, 0, nodes.ANY_PATH)
    else:
        replies = 1 if node.is_or_node else count
        nodes.set_numbers(node, replies, 1)
        if offers(evaluator, heuristic_value):
            _apply_heuristic(node, replies, heuristic_value(evaluator, pos))
        transposition.store_entry(ctx, table, node, ply, 0)


@kernel
def _apply_heuristic(node: DfpnNode, replies: int, value: int) -> None:
    """Heuristic initialisation, as in df-pn+: proofs are far smaller where the attacker leads."""
    lead = max(_MIN_LEAD, value if node.is_or_node else -value)
    proof = replies * _LEVEL * 2.0 ** (-lead / _PROOF_HALVES)
    disproof = 2.0 ** (min(lead, _MAX_LEAD) / _DISPROOF_DOUBLES)
    nodes.set_numbers(node, 1 + int(proof), 1 + int(disproof))
