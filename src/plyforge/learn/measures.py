"""What each curve of a training run means, for someone who is watching it."""

_UNSEEN = (
    "The {0} loss on games that were not yet trained on. If it is far above the {0} loss, the "
    "network is memorising its games."
)
_MEANINGS = {
    "elo": "How strong the network is when it plays its first choice, with the run's weakest "
    "opponent at 0. Higher is better. The band is a 95% interval.",
    "champion_elo": "How strong the best player so far is, with plain MCTS at 0 and the same time "
    "for each move. Higher is better. The band is a 95% interval.",
    "policy_loss": "How far the network's choice of moves is from the moves that it learns from. "
    "Lower is better.",
    "value_loss": "How badly the network predicts who will win. Lower is better, but it can rise "
    "as the games get closer.",
    "reply_loss": "How badly the network predicts the opponent's next move. Lower is better.",
    "ownership_loss": "How badly the network predicts who will own each point. Lower is better.",
    "score_loss": "How badly the network predicts the final score. Lower is better.",
    "held_out_policy_loss": "The policy loss on games that are kept out of training. If it rises "
    "while the policy loss falls, the network is memorising its games.",
    "held_out_accuracy": "The share of right predictions in games that are kept out of training: "
    "of the move that was played, or for a value network of the winner. Higher is better.",
    "earlier_accuracy": "The share of held-out games whose winner the supervised network names. "
    "The value network should beat it.",
    "held_out_loss": "The learnt evaluation's mean squared error on games that are kept out of "
    "training. It should fall below the baseline loss.",
    "baseline_loss": "The hand-written evaluation's mean squared error on the same held-out games.",
    "pool_win_share": "The share of games won against earlier versions of the network. Above 0.5 "
    "it is improving on them.",
    "game_length": "The mean length of the latest games, in plies. Neither way is better, but a "
    "sudden change shows that the play has changed.",
}


def meaning_of(metric: str) -> str:
    """A sentence or two, or "" if it is unknown. A stage's prefix, as in `policy/`, is ignored."""
    name = metric.rpartition("/")[2]
    if name.startswith("unseen_"):
        return _UNSEEN.format(name.removeprefix("unseen_").removesuffix("_loss"))
    return _MEANINGS.get(name, "")
