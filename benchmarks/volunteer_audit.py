"""Whether the audit of volunteers' games tells honest searches from false ones.

Games are played with the shipped network, and then audited as a run audits them. The false ones
have their values negated, or their policies shuffled, or come from another network.
"""

import argparse
import functools
import random
import statistics
from dataclasses import replace

import plyforge as pf
from plyforge.learn.network.export import from_model, to_model
from plyforge.learn.network.resnet import new_network
from plyforge.learn.selfplay.actors import ActorJob
from plyforge.learn.selfplay.recipes import recipe_for
from plyforge.learn.volunteers import audit
from plyforge.learn.volunteers.desk import ALLOWANCE, GUILTY, more_suspicion
from plyforge.learn.volunteers.protocol import SentGame
from plyforge.nets.loading import read_model
from plyforge.nets.network import Network
from plyforge.players.zero import model_path
from plyforge.search.mcts.selfplay import SelfPlay


def claims_of(job: ActorJob, network: Network, count: int) -> list[audit.Claim]:
    config, starts = job.recipe.selfplay_config(), functools.partial(job.start, 0)
    engine = SelfPlay(job.game, network.encoding, config, 8, job.actor_seed(0), starts)
    claims: list[audit.Claim] = []
    for episode in engine.play(network):
        claims += audit.replayed(SentGame.of(episode), job, network)[1]
        if len(claims) >= count:
            break
    return random.Random(1).sample(claims, count)


def shuffled(claim: audit.Claim) -> audit.Claim:
    if claim.policy is None:
        return claim
    policy, used = claim.policy.copy(), claim.policy.nonzero()[0].tolist()
    policy[used] = policy[random.sample(used, len(used))]
    return claim._replace(policy=policy)


def measure(spec: str, recipe: str, positions: int) -> None:
    game = pf.game(spec)
    job = ActorJob(game, recipe_for(game, recipe), 1, read_model(model_path("", game)))
    ours = Network(job.model, game, precision="auto")
    blank = to_model(new_network(from_model(job.model).shape, 0), game, ours.encoding, {})
    honest = claims_of(job, Network(job.model, game), positions)  # in other arithmetic than ours
    trials = {
        "honest": honest,
        "values negated": [claim._replace(value=-claim.value) for claim in honest[:150]],
        "policies shuffled": list(map(shuffled, honest[:150])),
        "an untrained network": claims_of(replace(job, model=blank), Network(blank, game), 150),
    }
    for name, claims in trials.items():
        excesses, levels = audit.excesses(claims, job, ours, seed=2), [0.0]
        for excess in excesses:
            levels.append(more_suspicion(levels[-1], excess))
        barred = next((count for count, level in enumerate(levels) if level >= GUILTY), None)
        fate = (
            f"barred after {barred}"
            if barred
            else f"peak suspicion {max(levels):.1f} of {GUILTY:g}"
        )
        mean = f"mean excess {statistics.fmean(excesses):.2f} for an allowance of {ALLOWANCE}"
        print(f"{spec}, {name}: {fate} in {len(claims)} positions; {mean}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=["connect4", "go:size=9"])
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--positions", type=int, default=1500, help="of the honest volunteer")
    given = parser.parse_args()
    for each in given.games:
        measure(each, given.recipe, given.positions)
