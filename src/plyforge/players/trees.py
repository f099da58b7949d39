"""Finding the tree that a player has grown."""

from plyforge.core.player import Player
from plyforge.errors import InputError
from plyforge.explain.search_tree import TreeNode, copied_root
from plyforge.players.base import PlayerWrapper
from plyforge.search.mcts.tree import GrowsTree


def search_tree(player: Player) -> TreeNode:
    """A copy of the tree of the position that an `mcts` or a `zero` player searched last."""
    searcher = player
    while isinstance(searcher, PlayerWrapper):
        searcher = searcher.searcher
    if not isinstance(searcher, GrowsTree):
        raise InputError(
            f"{getattr(player, 'name', player)!r} is not an mcts or a zero player of compiled "
            "rules, and so has no tree; explanation() shows the textbook's searches of any game"
        )
    if (grown := searcher.last_tree()) is None:
        raise InputError(f"{player.name} has no tree until it has searched: call analyze() first")
    return copied_root(*grown)
