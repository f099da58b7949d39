"""Go's low levels on 19x19: how human their moves look, how far apart they are, and their ranks.

Each level plays the one below from the empty board. Every game is played out and counted, so it
gives a margin as well as a winner. A rank is a handicap stone, which is taken as 14 points of mean
margin, and the scale is tied to GNU Go. g170 judges a random sample of each game's moves.
All work is counted in nodes, so a busy machine gives the same results. It takes about 25 minutes.
"""

import argparse
import random
import statistics
from collections import defaultdict

from go_match import GNU_GO
from harness import G170, data, interval, program, report, wilson
from scipy import stats

import plyforge as pf
from plyforge.core.inference import raw_logits
from plyforge.nets.loading import read_model
from plyforge.nets.network import Network
from plyforge.players.strength import rank_text, read_rank

# The games that each level plays against the one below, and that ANCHORED plays against GNU Go.
GAMES, ANCHOR_GAMES = {2: 50, 3: 40, 4: 40, 5: 40, 6: 20, 7: 8}, 8
ANCHORED, GNU_GO_RANK, POINTS_PER_RANK = 5, "6k", 14
LOW_LEVELS, LIKELIEST, MOVES_JUDGED, TARGET = range(1, 6), 20, 15, 0.8


def play(game, black, white):
    """The states of a game, in which nobody resigns."""
    states, players = [game.start()], {"first": black, "second": white}
    for player in players.values():
        player.new_game()
    while (state := states[-1]).outcome is None:
        is_endless = len(states) > 3 * game.options["size"] ** 2
        move = "pass" if is_endless else players[state.to_move].analyze(state, playing=True).move
        states.append(state.play(move))
    return states


def match(game, ours, theirs, games, seed):
    """For each game, our margin and each side's states after its moves. The colours alternate."""
    with pf.player(ours, game, seed=seed) as one, pf.player(theirs, game, seed=seed + 1) as other:
        for number in range(games):
            side = number % 2
            states = play(game, *((one, other), (other, one))[side])
            outcome = states[-1].settle().outcome
            sign = 1 if outcome.winner == ("first", "second")[side] else -1
            yield sign * outcome.margin, states[1 + side :: 2], states[2 - side :: 2]


def share_of_likely(judge, states, rng):
    """Of some of the moves that led to these states, the share among the judge's likeliest."""
    hits = []
    for after in rng.sample(states, min(MOVES_JUDGED, len(states))):
        before = after.previous
        logits = raw_logits(judge, before)
        played = logits[before.legal_moves().index(after.last_move)]
        hits.append((logits > played).sum() < LIKELIEST)
    return statistics.mean(map(float, hits))


def mean_and_radius(values):
    """The mean, and half the width of its 95% interval."""
    error = statistics.stdev(values) / len(values) ** 0.5
    return statistics.mean(values), stats.t.ppf(0.975, len(values) - 1) * error


def score(margins):
    mean, radius = mean_and_radius(margins)
    wins = sum(margin > 0 for margin in margins)
    return f"{interval(wins, len(margins))}, by {mean:+.0f} points (±{radius:.0f})"


def climb(game, levels, given):
    """Report each step and each level's moves. Returns the margins of each level over the last."""
    judge = Network(read_model(data(G170)), game)
    rng, shares, steps = random.Random(given.seed), defaultdict(list), {}
    for level in levels:
        games, margins = given.games or GAMES[level], steps.setdefault(level, [])
        specs = f"level:{level}", f"level:{level - 1}"
        for margin, *sides in match(game, *specs, games, given.seed + 10 * level):
            margins.append(margin)
            for number, states in zip((level, level - 1), sides, strict=True):
                if number in LOW_LEVELS:
                    shares[number].append(share_of_likely(judge, states, rng))
        if level - 1 in LOW_LEVELS:
            is_above = wilson(sum(margin > 0 for margin in margins), games)[0] > 0.5
            report(" against ".join(specs), score(margins), "clearly over 50%", is_above)
        else:  # too few games for more than a rank
            print(f"       | {' against '.join(specs)} | {score(margins)}", flush=True)
    for level, by_game in sorted(shares.items()):
        mean, radius = mean_and_radius(by_game)
        measured = f"{mean:.1%} (±{radius:.1%}) of {MOVES_JUDGED * len(by_game)} moves"
        work = f"level:{level}, moves among g170's {LIKELIEST} likeliest"
        report(work, measured, f"{TARGET:.0%}", mean >= TARGET)
    return steps


def anchor(game, given):
    gnu_go = f"gtp:{program('gnugo')} --never-resign {GNU_GO}"
    games = match(game, f"level:{ANCHORED}", gnu_go, given.games or ANCHOR_GAMES, given.seed)
    margins = [margin for margin, *_ in games]
    print(f"       | level:{ANCHORED} against GNU Go | {score(margins)}", flush=True)
    return margins


def print_ranks(steps, over_gnu_go):
    for level in range(1, max(steps) + 1):
        between = range(min(level, ANCHORED) + 1, max(level, ANCHORED) + 1)
        sign = 1 if level > ANCHORED else -1
        links = [over_gnu_go, *([sign * margin for margin in steps[each]] for each in between)]
        means, radii = zip(*map(mean_and_radius, links), strict=True)
        rank = read_rank(GNU_GO_RANK) + sum(means) / POINTS_PER_RANK
        radius = sum(radius**2 for radius in radii) ** 0.5 / POINTS_PER_RANK
        print(f"       | level:{level} | {rank_text(round(rank))} (±{radius:.1f} ranks)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=19)
    parser.add_argument("--games", type=int, help="in every match")
    parser.add_argument("--top", type=int, default=7, choices=GAMES, help="the last level")
    parser.add_argument("--no-ranks", action="store_true", help="leave out GNU Go")
    parser.add_argument("--seed", type=int, default=7000)
    given = parser.parse_args()
    game = pf.game("go", size=given.size)
    steps = climb(game, range(2, given.top + 1), given)
    if not given.no_ranks and given.top >= ANCHORED:
        print_ranks(steps, anchor(game, given))


if __name__ == "__main__":
    main()
