"""Steps a second of `VectorEnv` beside Pgx, and of the PettingZoo adapter beside PettingZoo's own.

    python benchmarks/environments.py pgx [GAME...]    # needs: pip install pgx
    python benchmarks/environments.py pettingzoo       # needs: pip install pygame-ce
    python benchmarks/environments.py threads

The first two run on one core, and count CPU time. Moves are uniformly random, choosing them is not
timed, and every step gives an observation and a legal mask. Pgx's step is jitted and vectorised,
with its `auto_reset`, and may reuse its buffers. Its rate depends much on the batch, which for the
larger games is best small, so the two are compared at each of several.
"""

import argparse
import importlib
import os
import random
import time

import numpy as np
from harness import report

import plyforge as pf

PGX_SECONDS = 0.5
# Our spec, Pgx's name, our steps (which span whole games), the target ratio, and the batches
PGX_GAMES = {
    "connect4": ("connect_four", 300, 2, (1024, 8192)),
    "chess": ("chess", 400, 20, (64, 1024)),
    "shogi": ("shogi", 400, 20, (64, 1024)),
    "go:size=9": ("go_9x9", 300, 20, (64, 1024)),
    "go:size=19": ("go_19x19", 500, 20, (16, 256)),
}


def random_actions(mask, rng):
    """A uniformly random legal action for each row."""
    legal = np.flatnonzero(mask)
    bounds = np.searchsorted(legal, np.arange(len(mask) + 1) * mask.shape[1])
    return legal[rng.integers(bounds[:-1], bounds[1:])] % mask.shape[1]


def our_rate(spec, batch, steps, clock=time.process_time, threads=1, encoding=None):
    env = pf.VectorEnv(spec, batch, seed=0, threads=threads, encoding=encoding)
    rng, seconds = np.random.default_rng(0), 0.0
    for _ in range(steps):
        actions = random_actions(env.legal_mask, rng)
        began = clock()
        env.step(actions)
        seconds += clock() - began
    return steps * batch / seconds


def pgx_rate(name, batch):
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env, rng = pgx.make(name), np.random.default_rng(0)
    keys = jax.random.split(jax.random.key(0), batch)
    state = jax.jit(jax.vmap(env.init))(keys)
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init)), donate_argnums=0)
    steps, seconds = -1, 0.0  # the first step compiles, and is not counted
    while seconds < PGX_SECONDS or steps < 2:
        actions = random_actions(np.array(state.legal_action_mask), rng).astype(np.int32)
        actions = jax.block_until_ready(jax.device_put(actions))
        began = time.process_time()
        state = jax.block_until_ready(step(state, actions, keys))
        steps += 1
        seconds += time.process_time() - began if steps else 0
    return steps * batch / seconds


def beside_pgx(spec, batch):
    name, steps, target, _ = PGX_GAMES[spec]
    theirs = pgx_rate(name, batch)
    # Pgx's Go has AlphaGo Zero's planes, which we call "history". Our default ones read ladders.
    for encoding in ("history", None) if spec.startswith("go") else (None,):
        ours = our_rate(spec, batch, steps, encoding=encoding)
        measured = f"{ours:,.0f} steps/s, {ours / theirs:.1f}x Pgx's {theirs:,.0f}"
        work = f"VectorEnv, {batch} games of {spec}, {encoding or 'default'} planes"
        report(work, measured, f"{target}x", ours >= target * theirs)


def agent_loop_seconds(env, steps, rng):
    """The time in `reset`, `last` and `step` over this many moves of PettingZoo's usual loop."""
    choosing, began = 0.0, time.perf_counter()
    cpu_began = time.process_time()
    while steps:
        env.reset()
        for _ in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
                continue
            paused = time.perf_counter()  # which is far cheaper to read than the CPU time
            action = int(rng.choice(seen["action_mask"].nonzero()[0]))
            choosing += time.perf_counter() - paused
            env.step(action)
            if not (steps := steps - 1):
                break
    return (time.process_time() - cpu_began) * (1 - choosing / (time.perf_counter() - began))


def beside_pettingzoo(spec, module, steps, rounds=3):
    peer = importlib.import_module(f"pettingzoo.classic.{module}.{module}")
    envs = pf.pettingzoo_env(spec), peer.env(), peer.raw_env()
    times = [
        [agent_loop_seconds(env, steps, random.Random(seed)) for env in envs]
        for seed in range(rounds)  # in turns, so that all meet the same machine
    ]
    ours, theirs, bare = steps / np.min(times, axis=0)
    measured = (
        f"{ours:,.0f} steps/s, {ours / theirs:.1f}x its env()'s {theirs:,.0f} "
        f"and {ours / bare:.1f}x its raw_env()'s {bare:,.0f}"
    )
    report(f"PettingZoo, {spec}", measured, "5x env()", ours >= 5 * theirs)


def on_threads(batch):
    cores = len(os.sched_getaffinity(0))
    for spec in "connect4", "chess", "go:size=9":
        one, many = (our_rate(spec, batch, 200, time.perf_counter, n) for n in (1, cores))
        print(f"{spec}: {many:,.0f} steps/s on {cores} threads, {many / one:.2f}x one thread's")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("work", choices=("pgx", "pettingzoo", "threads"))
    parser.add_argument("games", nargs="*", metavar="GAME", help=", ".join(PGX_GAMES))
    parser.add_argument("--batch", type=int, nargs="+", help="how many games at once")
    given = parser.parse_args()
    if given.work == "threads":
        for batch in given.batch or [1024]:
            on_threads(batch)
        return
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # before JAX starts its threads
    if given.work == "pgx":
        for spec in given.games or PGX_GAMES:
            for batch in given.batch or PGX_GAMES[spec][-1]:
                beside_pgx(spec, batch)
    else:
        beside_pettingzoo("connect4", "connect_four", 10_000)
        beside_pettingzoo("chess", "chess", 700)


if __name__ == "__main__":
    main()
