"""A test suite at the terminal: a line for each problem, and a summary by theme."""

import re
from collections import defaultdict

from plyforge.arena.suite import SuiteAnswer, SuiteResults
from plyforge.cli.output import table_text
from plyforge.diagrams.pages import TextTable

# The names of a theme's problems differ only in a last number, as in "STS(v1.0) Undermine.042".
_LAST_NUMBER = re.compile(r"(?:, (?:game|line|branch) |[ .#_-])?(?<!\d)\d+$")
_MIN_PROBLEMS_A_THEME = 5


def answer_line(results: SuiteResults) -> str:
    """About the latest answer."""
    answer = results.answers[-1]
    count = f"{results.positions:>{len(str(results.planned))}}/{results.planned}"
    line = f"{count}  {'solved' if answer.solved else 'missed'}  {answer.name}: "
    if answer.label is None:
        return f"{line}{answer.note}"
    line += answer.label if answer.solved else f"{answer.label}; wanted {answer.expected}"
    remarks = [f"{answer.points} of {answer.max_points} points"] if answer.max_points else []
    remarks += [answer.note] if answer.note else []
    return f"{line} ({'; '.join(remarks)})" if remarks else line


def summary(results: SuiteResults) -> str:
    total = f"{results.player} solved {_share(results.solved, results.positions)}"
    if results.max_points:
        total += f", and scored {_share(results.points, results.max_points, ' points')}"
    lines = ["", f"{total}."]
    if faults := sum(answer.move is None for answer in results.answers):
        lines.append(f"Problems to which it gave no move: {faults:,}.")
    if results.skipped:
        lines.append(f"Entries that were skipped, and are not counted: {len(results.skipped):,}.")
    themes: dict[str, list[SuiteAnswer]] = defaultdict(list)
    for answer in results.answers:
        themes[_LAST_NUMBER.sub("", answer.name)].append(answer)
    if 1 < len(themes) <= results.positions / _MIN_PROBLEMS_A_THEME:
        lines = ["", table_text(_themes_table(themes, results.max_points > 0)), *lines]
    return "\n".join(lines)


def _share(part: int, whole: int, unit: str = "") -> str:
    return f"{part:,} of {whole:,}{unit} ({part / whole:.1%})"


def _themes_table(themes: dict[str, list[SuiteAnswer]], has_points: bool) -> TextTable:
    rows = []
    for theme, answers in themes.items():
        part = SuiteResults(theme, len(answers), answers)
        points = [f"{part.points:,} of {part.max_points:,}"] if has_points else []
        rows.append([theme, f"{part.solved:,} of {part.positions:,}", *points])
    return TextTable(["Theme", "Solved", *["Points"] * has_points], rows)
