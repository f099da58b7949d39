"""The count of professional games that were counted, beside GNU Go's and the recorded result.

    python benchmarks/go_count.py [--part 8] [--games 200] [--cache FILE]

The games are drawn from those since 1950 that have no handicap and whose komi and rules are known.
GNU Go takes about three seconds a game, so `--cache` keeps its answers.
"""

import argparse
import json
import random
import re
import subprocess
import tarfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast

from harness import data, interval, program, report

from plyforge.core.compiled import CompiledState
from plyforge.games.go.counting import final_score
from plyforge.records import parse_records

_LEAST_AREA_KOMI = 7  # a game with so much and no RU may have been counted either way


class CountedGame(NamedTuple):
    name: str
    text: str
    lead: float
    rules: str


def counted_games(part: int) -> Iterator[CountedGame]:
    with tarfile.open(data(f"go/games/pro-19x19/part-{part}.tar.xz")) as archive:
        for member in archive:
            if (file := archive.extractfile(member)) is None:
                continue
            text = file.read().decode("latin-1")
            tags = dict(reversed(re.findall(r"\b(RE|KM|DT|RU|AB)\[([^]]*)\]", text)))
            result, komi, rules = (tags.get(name, "") for name in ("RE", "KM", "RU"))
            if not (re.fullmatch(r"[BW]\+\d+(\.5)?|Jigo", result) and komi):
                continue
            is_known = rules in ("Japanese", "Chinese") if rules else float(komi) < _LEAST_AREA_KOMI
            if is_known and tags.get("DT", "") >= "1950" and "AB" not in tags:
                lead = 0 if result == "Jigo" else float(result[2:]) * (1 if "B" in result else -1)
                yield CountedGame(member.name, text, lead, rules.lower() or "japanese")


def gnugo_lead(game: CountedGame) -> float:
    """By its most careful method, which plays the game out."""
    options = ["--score", "aftermath", f"--{game.rules}-rules", "--seed", "1", "-l", "-"]
    done = subprocess.run(
        [program("gnugo"), *options], input=game.text.encode("latin-1"), capture_output=True
    )
    won = re.search(r"(Black|White) wins by ([\d.]+)", done.stdout.decode())
    return float(won[2]) * (1 if won[1] == "Black" else -1) if won else 0


def winner(lead: float) -> int:
    return (lead > 0) - (lead < 0)


def main(part: int, number: int, cache: Path | None) -> None:
    games = random.Random(0).sample(sorted(counted_games(part)), number)
    theirs = json.loads(cache.read_text()) if cache and cache.exists() else {}
    exact = their_exact = sure = wrong = their_wrong = wrong_and_sure = 0
    seconds = 0.0
    for game in games:
        if game.name not in theirs:
            theirs[game.name] = gnugo_lead(game)
            if cache:
                cache.write_text(json.dumps(theirs))
        state = cast(CompiledState, next(parse_records(game.text)).state_at())
        final_score.prepare(state.game)
        started = time.process_time()
        count = final_score.count(state)
        seconds += time.process_time() - started
        is_wrong = winner(count.lead) != winner(game.lead)
        exact, sure, wrong = exact + (count.lead == game.lead), sure + count.sure, wrong + is_wrong
        wrong_and_sure += is_wrong and count.sure
        their_exact += theirs[game.name] == game.lead
        their_wrong += winner(theirs[game.name]) != winner(game.lead)

    print(f"{seconds / number:.2f} s a game. Wrong winners: {wrong}; GNU Go {their_wrong}")
    measured = f"{interval(exact, number)}; GNU Go {interval(their_exact, number)}"
    report("exact margins", measured, "more than GNU Go", exact > their_exact)
    measured = f"{wrong_and_sure} of the {sure} called sure"
    report(
        "wrong winners", measured, "none, with most sure", not wrong_and_sure and sure > number / 2
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--part", type=int, default=8)
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--cache", type=Path)
    given = parser.parse_args()
    main(given.part, given.games, given.cache)
