"""`check --player`: grading a bot, or a folder of them."""

import tempfile
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

from plyforge.arena.entrants import folder_of
from plyforge.arena.grading.findings import Finding, Grade
from plyforge.arena.grading.grades import CSV_NAME, VERDICTS, grade
from plyforge.cli.output import emit, print_status, table_text
from plyforge.core.text import printable
from plyforge.diagrams.pages import TextTable

_LOG_LINES_SHOWN = 15
_LOG_WIDTH_SHOWN = 200


def grade_bots(game: str, player: str, out: Path | None, as_json: bool, **settings: Any) -> bool:
    """Print the grades, and say whether all passed. `settings` are keywords of `grade`."""
    folder = folder_of(player)
    if folder is not None:
        out = out or folder / "grades"

    def show(graded: Grade) -> None:
        if as_json or folder is None:
            emit(as_json, _as_json(graded, is_log_kept=out is not None), _detailed_text(graded))
        else:
            print_status(f"{graded.name}: {VERDICTS[graded.passed]}, {graded.mark:g} of 100")

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        grades = grade(game, player, out=out or scratch, on_update=show, **settings)
    if folder is not None and not as_json:
        print(_summary_text(grades))
    if out is not None:
        print_status(f"Wrote {out / CSV_NAME}, and logs in {out / 'logs'}.")
    return all(graded.passed for graded in grades)


def _as_json(graded: Grade, is_log_kept: bool) -> dict[str, object]:
    log = str(graded.log) if graded.log and is_log_kept else None
    checks = [asdict(finding) for finding in graded.findings]
    result = {"name": graded.name, "passed": graded.passed, "mark": graded.mark}
    return result | {"checks": checks, "log": log}


def _detailed_text(graded: Grade) -> str:
    lines = []
    for finding in graded.findings:
        detail = f": {finding.detail}" if finding.detail else ""
        lines.append(f"{VERDICTS[finding.passed]:<7}  {finding.check}{detail}")
        if finding.board:
            lines.append(textwrap.indent(finding.board, " " * 9))
    printed = graded.log.read_text("utf-8", "replace").strip() if graded.log else ""
    if printed and not graded.passed:
        tail = printed.splitlines()[-_LOG_LINES_SHOWN:]
        lines += ["\nThe end of its log:", *(printable(line[:_LOG_WIDTH_SHOWN]) for line in tail)]
    verdict = f"{graded.name} {'passes' if graded.passed else 'fails'}."
    return "\n".join([*lines, f"\n{verdict} Its mark is {graded.mark:g} of 100."])


def _cell(finding: Finding) -> str:
    return VERDICTS[finding.passed] if finding.mark is None else f"{finding.mark:.0f}%"


def _summary_text(grades: list[Grade]) -> str:
    head = ["Bot", "Result", *(finding.check for finding in grades[0].findings), "Mark"]
    rows = [
        [graded.name, VERDICTS[graded.passed], *map(_cell, graded.findings), f"{graded.mark:g}"]
        for graded in grades
    ]
    problems = [f"{g.name}, {p.check}: {p.detail}" for g in grades for p in g.problems]
    count = f"{sum(graded.passed for graded in grades)} of {len(grades)} pass."
    parts = [table_text(TextTable(head, rows, range(len(head)))), "\n".join(problems), count]
    return "\n\n".join(filter(None, parts))
