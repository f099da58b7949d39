"""The first AlphaGo's training (Silver et al., 2016). `pipeline` lists the stages, so start there.

`reinforcement`, `rollout_policy` and `value_network` learn from the games without search that
`policy_games` plays, and `matches` measures what each stage added. All of it is for Go only.
"""
