"""The `plyforge` program: gathers the commands, and turns errors into exit statuses."""

import dataclasses
import functools
import importlib
import inspect
import os
import pkgutil
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

import plyforge
from plyforge.cli import commands
from plyforge.cli.output import EXPECTED_ERRORS, report_error, show_log


def main() -> None:
    """Exit with 0 when done, 2 on bad input, and 1 on anything else."""
    prepare_streams()
    try:
        _application()(prog_name="plyforge")
    except EXPECTED_ERRORS as error:
        try:
            sys.stdout.flush()
        except OSError:  # the interpreter would try again as it exits, and change the status
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1 if isinstance(error, BrokenPipeError) else report_error(error))


def prepare_streams() -> None:
    """Show progress, and survive a terminal that lacks some characters or sends stray bytes."""
    show_log()
    # Windows would give a pipe or a file its local code page, which has no pieces to draw a board.
    is_utf8 = sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            errors = "backslashreplace" if stream is sys.stderr else "replace"
            reconfigure(encoding="utf-8" if is_utf8 else None, errors=errors)


def _application() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    names = [found.name.replace("_", "-") for found in pkgutil.iter_modules(commands.__path__)]
    for name in set(sys.argv[1:2]).intersection(names) or names:  # only the one named, if any
        module = importlib.import_module(f"{commands.__name__}.{name.replace('-', '_')}")
        app.command(name)(_flatten_option_groups(module.command))
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"plyforge {plyforge.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Board-game AI: search, solve, play and compare. Start with `plyforge games`."""


def _flatten_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let commands share options: a parameter that is a dataclass stands for all its fields."""
    groups: dict[str, Any] = {}
    flat: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command, eval_str=True).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            flat += inspect.signature(groups[name], eval_str=True).parameters.values()
        else:
            flat.append(parameter)

    @functools.wraps(command)
    def flattened(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{f.name: given.pop(f.name) for f in dataclasses.fields(group)})
        command(**given)

    flat = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in flat]
    flattened.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    flattened.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return flattened
