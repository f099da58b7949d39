"""`solve go --target` on life-and-death problems, beside the first moves of their solutions.

    python benchmarks/go_problems.py [--seconds 5] [--half first|second]

The search was tuned on generated problems and on the first half, which is every other file by name.
"""

import argparse
from collections import Counter
from pathlib import Path

from harness import data, report

import plyforge as pf

_TARGET = 0.85


def published_moves(record: pf.GameRecord) -> list[str]:
    """A variation in which the other side starts is read as a pass, and is no answer."""
    return [node.move for node in record.root.children if node.move and node.move != "pass"]


def judge(path: Path, seconds: float) -> tuple[str, pf.LifeAndDeath]:
    """A move that the solution leaves out is "other" if the solution's gives the same status.

    It is then as good, or it starts a ko that needs fewer threats.
    """
    record = pf.read_record(path, "go")
    life, answers = pf.life_and_death(record, time=seconds), published_moves(record)
    alike = {each.move for each in life.tries if each.status == life.status}
    if life.status is None:
        verdict = "unproven"
    elif life.move in answers:
        verdict = "right"
    else:
        verdict = "other" if life.move and alike.intersection(answers) else "wrong"
    if verdict != "right":
        print(
            f"{path.name}: {verdict}, {life.why or f'{life.status} by {life.move}, not {answers}'}"
        )
    return verdict, life


def summary(results: list[tuple[str, pf.LifeAndDeath]]) -> str:
    counts = Counter(verdict for verdict, _ in results)
    whole = sum(bool(life.tries) and all(each.status for each in life.tries) for _, life in results)
    return (
        f"{counts['right']} of {len(results)} right, {counts['other']} by another move of the same "
        f"status, {counts['unproven']} not proven, {counts['wrong']} wrong; "
        f"{whole} with every try read"
    )


def main(seconds: float, only: str | None) -> None:
    paths, results = sorted(data("go/problems").glob("*.sgf")), []
    for half, chosen in ("first", paths[::2]), ("second", paths[1::2]):
        if only in (None, half):
            judged = [judge(path, seconds) for path in chosen]
            print(f"The {half} half: {summary(judged)}")
            results += judged
    verdicts = [verdict for verdict, _ in results]
    is_met = verdicts.count("right") >= _TARGET * len(verdicts) and "wrong" not in verdicts
    target = f"{_TARGET:.0%} with a right first move, and none wrong"
    report(f"life and death, {seconds:g} s each", summary(results), target, is_met)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--seconds", type=float, default=5.0)
    parser.add_argument("--half", choices=["first", "second"])
    given = parser.parse_args()
    main(given.seconds, given.half)
