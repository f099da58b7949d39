"""Validating the options of training commands, and the settings of recipes, with pydantic."""

import dataclasses
import math
import os
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from plyforge.core.options import unknown
from plyforge.core.threads import MAX_THREADS
from plyforge.errors import OptionError

T = TypeVar("T")
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, le=2**63 - 1)]
PathText = Annotated[str, BeforeValidator(os.fspath)]
Minutes = Annotated[float, Field(gt=0), AfterValidator(lambda m: None if m == math.inf else m)]
# For the commands whose learning-rate schedule needs an end
FiniteMinutes = Annotated[float, Field(gt=0, lt=math.inf, description="a finite number above 0")]

_TYPE_NAMES = {
    "boolean": "on or off",
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The options that every training command has. Each command extends them with its own."""

    minutes: Minutes | None = None
    seed: Seed | None = None
    threads: Annotated[int, Field(ge=1, le=MAX_THREADS)] | None = None


def validate(kind: type[T], values: Mapping[str, Any], source: str) -> T:
    """Make a dataclass from `values`, which pydantic checks against its fields' annotations.

    Raises OptionError, which begins with `source` and says what the setting accepts.
    """
    known = [field.name for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
    for name in values:
        if name not in known:
            raise OptionError(f"{source}: {unknown('setting', name, known)}")
    adapter = TypeAdapter(kind)
    try:
        return adapter.validate_python(values)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
    accepted = _accepted(adapter.json_schema()["properties"][name])
    raise OptionError(f"{source}: {name} must be {accepted}, not {values.get(name)!r}")


def options_of(kind: type[T], arguments: Mapping[str, Any], command: str) -> T:
    """Validate those of a function's `arguments` that are fields of the dataclass `kind`."""
    names = [field.name for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
    return validate(kind, {name: arguments[name] for name in names if name in arguments}, command)


def _accepted(schema: dict[str, Any]) -> str:
    """Put a field's JSON schema into words. A field's own `description` comes first."""
    schema = schema.get("anyOf", [{}])[0] | schema  # an optional field has its type there
    if "description" in schema:
        return str(schema["description"])
    if "enum" in schema:
        return f"one of {', '.join(schema['enum'])}"
    kind = _TYPE_NAMES.get(schema["type"], f"of the type {schema['type']}")
    match schema:
        case {"minimum": low, "maximum": high}:
            return f"{kind} from {low} to {high}"
        case {"minimum": low}:
            return f"{kind}, at least {low}"
        case {"exclusiveMinimum": low}:
            return f"{kind} above {low}"
    return kind
