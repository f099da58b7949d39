"""The promised interface, listed. Programs rely on each line of `public.txt`.

A later release may add lines, or optional arguments at the end of one, and nothing else. Run this
file to write the list again.
"""

import dataclasses
import dis
import inspect
import itertools
import re
from pathlib import Path

import typer.main

import plyforge as pf
from plyforge import diagrams, rules, textbook
from plyforge.cli.app import _application
from plyforge.core.description import FullDescription
from plyforge.core.state_hooks import StateHooks
from plyforge.solve.tablebase.checkers.tables import CheckersEndgames
from plyforge.solve.tablebase.chess.tables import ChessEndgames

LIST = Path(__file__).with_name("public.txt")
MANUAL = "".join(page.read_text("utf-8") for page in (LIST.parent.parent / "docs").glob("*.md"))
DOCUMENTED = set(re.findall(r"[`.](\w+)[`(]", MANUAL))
# The manual has these names, but for other objects.
NAMESAKES = {"Run": {"out"}, "Sprt": {"add", "read", "to_json"}}
EXPORTED = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (pf, rules, diagrams, textbook)
    for name in sorted(module.__all__)
}


def signature(function):
    """Without annotations, which are no part of the promise."""
    parameters = [
        each.replace(annotation=each.empty, default=_plain(each.default))
        for each in inspect.signature(function).parameters.values()
        if each.name not in ("self", "cls")
    ]
    return str(inspect.Signature(parameters)).replace("Ellipsis", "...")


def _plain(default):
    is_plain = isinstance(default, str | int | float | tuple | None)
    return default if is_plain or default is inspect.Parameter.empty else ...


def attributes_set_by(kind):
    start = vars(kind).get("__init__")
    if dataclasses.is_dataclass(kind) or not inspect.isfunction(start):
        return []
    return [step.argval for step in dis.get_instructions(start) if step.opname == "STORE_ATTR"]


def members(kind):
    """Its fields, and whatever else of it the manual names."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("plyforge")]
    ours = [base for base in ours if base is not StateHooks]  # only for built-in games
    fields = {name for base in ours for name in inspect.get_annotations(base)}
    named = {name for base in ours for name in (*vars(base), *attributes_set_by(base))}
    named &= DOCUMENTED - NAMESAKES.get(kind.__name__, set())
    is_data = dataclasses.is_dataclass(kind) and kind in EXPORTED.values()
    found = named | (fields if is_data else fields & DOCUMENTED)
    return sorted(name for name in found if not name.startswith("_"))


def entries(prefix, value):
    if inspect.isclass(value):
        yield prefix
        for name in members(value):
            member = getattr(value, name, None)
            yield f"{prefix}.{name}{signature(member) if callable(member) else ''}"
    else:
        yield prefix + (signature(value) if inspect.isfunction(value) else "")


def classes_in(annotation, owner):
    """By name, since an annotation may be a string."""
    for word in re.findall(r"\w+", str(annotation)):
        kind = getattr(inspect.getmodule(owner), word, None)
        if inspect.isclass(kind) and kind.__module__.startswith("plyforge"):
            yield kind


def results_of(value):
    """The classes of what a function returns, or of what a class's members hold or return."""
    if inspect.isclass(value):
        for base, name in itertools.product(value.__mro__, members(value)):
            yield from classes_in(inspect.get_annotations(base).get(name), base)
            member = vars(base).get(name)
            yield from results_of(getattr(member, "fget", getattr(member, "func", member)))
    elif inspect.isfunction(value):
        yield from classes_in(value.__annotations__.get("return"), value)


def python_interface():
    """A class that can be met and not imported is in brackets: its name is no promise."""
    met = [*EXPORTED.values(), CheckersEndgames, ChessEndgames]  # `open_endgames` gives either
    for value in met:
        # Of a game's description, only the fields of its public base class are promised.
        results = dict.fromkeys(kind for kind in results_of(value) if kind is not FullDescription)
        met += [kind for kind in results if kind not in met]
    unnamed = sorted(filter(members, met[len(EXPORTED) :]), key=lambda kind: kind.__name__)
    for name, value in [*EXPORTED.items(), *((f"<{kind.__name__}>", kind) for kind in unnamed)]:
        yield from entries(name, value)


def interface():
    yield from python_interface()
    for name, command in sorted(typer.main.get_command(_application()).commands.items()):
        words = [parameter for parameter in command.params if not parameter.opts[0].startswith("-")]
        yield " ".join(["plyforge", name, *(word.name.upper() for word in words)])
        flags = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
        yield from (f"plyforge {name} {flag}" for flag in sorted(flags) if flag.startswith("-"))


def test_the_interface_is_the_one_that_is_listed():
    assert list(interface()) == LIST.read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    LIST.write_text("".join(f"{line}\n" for line in interface()), encoding="utf-8")
