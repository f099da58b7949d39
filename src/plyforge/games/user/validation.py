"""Checking a user's module against the rules contract, and putting guards around its functions."""

import difflib
import inspect
from collections.abc import Callable, Hashable, Sequence
from dataclasses import fields, replace
from numbers import Integral, Real
from types import ModuleType
from typing import Any

from plyforge.core import contract
from plyforge.core.board_view import Grid
from plyforge.core.description import FullDescription, GameDescription
from plyforge.core.encoding import SYMMETRY_GROUPS
from plyforge.core.game import State
from plyforge.core.notation import Notation
from plyforge.errors import RulesError
from plyforge.games.user.error_location import accepts_arguments, definition_error, locating_errors
from plyforge.games.user.guards import LISTING_HOOKS, guarded, guarded_features, guarded_index
from plyforge.games.user.overflow import checking_fields
from plyforge.jit import Hook, Kernel, Record, kernel

# A search keeps a position and a list of moves on the stack for each ply.
_MAX_POSITION_BYTES = 128 * 1024
_MAX_MOVES = 30_000

# Not uint64, which Numba turns into a float when it meets an ordinary integer.
_FIELD_TYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 float32 float64".split()  # noqa: SIM905

_REQUIRED = ("Position", "start", *(hook.name for hook in contract.REQUIRED))

_RETURN_TYPES: dict[str, Any] = {
    "start": type(None),
    "move_text": str | Integral,
    "read_move": Integral,
    "move_label": str,
    "position_text": str | None,
    "path_text": str | None,
    "read_position": list | tuple | None,
    "read_state": State,
    "draw": str,
    "board_grid": Grid,
    "reason": str,
    "margin": Real | None,
    "moves_left": Integral,
    "counters": Hashable,
    "cannot_possibly_win": object,
    "agree": object,
    "evaluator": Record,
    "rollout_policy": Record,
}
"""The functions that run as Python, and what each must return."""

_PARAMETERS = {
    "start": ["pos"],
    "path_text": ["states"],
    "read_state": ["game", "text"],
    "evaluator": [],
    "rollout_policy": [],
}
"""The parameters of those functions that have no default method in `Notation`."""

_CHANGING_THE_POSITION = ("start", "read_position", "agree")


def _is_whole(value: object, low: int, high: int) -> bool:
    return isinstance(value, Integral) and low <= int(value) <= high


def _count_up_to(high: int) -> tuple[Callable[[Any], bool], str]:
    return lambda value: _is_whole(value, 1, high), f"from 1 to {high:,}"


def _is_positive(value: object) -> bool:
    return isinstance(value, int | float) and value > 0


def _are_two_names(value: object) -> bool:
    return isinstance(value, tuple | list) and [type(name) for name in value] == [str, str]


def _are_three_sizes(value: object) -> bool:
    sizes = value if isinstance(value, tuple | list) else ()
    return len(sizes) == 3 and all(_is_whole(size, 1, 256) for size in sizes)


_CONSTANTS: dict[str, tuple[Callable[[Any], bool], str]] = {
    **{
        hook.name: (lambda value: _is_whole(value, 0, 2**30), "a whole number, zero or more")
        for hook in contract.HOOKS
        if hook.name.isupper()
    },
    "MAX_MOVES": _count_up_to(_MAX_MOVES),
    "REPETITIONS": (lambda value: _is_whole(value, 0, 100) and value != 1, "0, or from 2 to 100"),
    "PIECE_FEATURES": _count_up_to(16_000),
    "FEATURE_INPUTS": _count_up_to(32_000),
    "KING_BUCKETS": _count_up_to(contract.MAX_BUCKETS),
    "OUTPUT_BUCKETS": _count_up_to(contract.MAX_BUCKETS),
    "SIDES": (_are_two_names, 'two names, such as ("Black", "White"); there is no third player'),
    "BEST": (lambda value: isinstance(value, str), 'a player, such as "mcts"'),
    "BEST_NOISE": (_is_positive, "a number above zero"),
    "EVALUATION_SCALE": (_is_positive, "a number above zero"),
    "MOVER_WINS": (lambda value: isinstance(value, bool), "True or False"),
    "POINT": (_is_positive, "a number above zero"),
    "PLANE_SHAPE": (_are_three_sizes, "(planes, rows, columns), each from 1 to 256"),
    "MOVE_INDICES": _count_up_to(_MAX_MOVES),
    "SYMMETRY": (lambda value: value in list(SYMMETRY_GROUPS), f"one of {list(SYMMETRY_GROUPS)}"),
}


def validated(rules: ModuleType) -> ModuleType:
    """A copy of a user's module with guards around its functions, for making a `CompiledGame`."""
    _require_parts(rules)
    validate_constants(rules)
    defined = vars(rules)
    hooks = [hook for hook in contract.HOOKS if hook.name in defined and not hook.name.isupper()]
    kernels = {hook.name: _guarded_kernel(rules, hook) for hook in hooks}
    functions = {name: _guarded_function(rules, name) for name in _RETURN_TYPES if name in defined}
    planes = _guarded_planes(rules) if "features" in defined else {}
    copy = ModuleType(rules.__name__)
    vars(copy).update(defined | kernels | functions | planes)
    return copy


def validated_description(rules: ModuleType, file_name: str) -> FullDescription:
    """A user's `DESCRIPTION`, if it is a `GameDescription`; the name may also be theirs.

    A variant that imports everything from a built-in game does not take on its description.
    """
    found = {
        name: value
        for name, value in vars(rules).items()
        if isinstance(value, GameDescription) and not isinstance(value, FullDescription)
    }
    if found and "DESCRIPTION" not in found:
        raise definition_error(rules, min(found), "a GameDescription must be named DESCRIPTION")
    given = found.get("DESCRIPTION", GameDescription())
    title = given.title or file_name.removesuffix(".py").replace("_", " ").capitalize()
    if not accepts_arguments(given.may_resign, 1):
        problem = "the description's may_resign must be a function may_resign(state)"
        raise definition_error(rules, "DESCRIPTION", problem)
    may_resign = locating_errors(given.may_resign, str(rules.__file__), "may_resign")
    public = {field.name: vars(given)[field.name] for field in fields(GameDescription)}
    return replace(FullDescription(**public), title=title, may_resign=may_resign)


def validate_constants(rules: ModuleType) -> None:
    for name, (is_valid, wanted) in _CONSTANTS.items():
        if hasattr(rules, name) and not is_valid(getattr(rules, name)):
            raise _misused(rules, name, wanted)


def _misused(rules: ModuleType, name: str, wanted: str) -> RulesError:
    problem = f"{name} is a name in the rules contract, where it must be {wanted}"
    return definition_error(rules, name, f"{problem}. If yours means something else, rename it.")


def missing_parts(required: Sequence[str], present: Sequence[str]) -> str:
    """In words, the required names that are not present, with any that may be meant for them."""
    others = [name for name in present if name not in required]
    parts = []
    for name in required:
        if name not in present:
            close = difflib.get_close_matches(name, others, n=1)
            parts.append(f"{name} (is {close[0]} meant for it?)" if close else name)
    return ", ".join(parts)


def _require_parts(rules: ModuleType) -> None:
    own = [name for name, value in vars(rules).items() if name in _REQUIRED or _is_users(value)]
    if missing := missing_parts(_REQUIRED, own):
        needs = ", ".join(_REQUIRED)
        raise RulesError(f"{rules.__file__} does not define {missing}; a game needs {needs}")
    if problem := _problem_with_record(rules.Position):
        raise definition_error(rules, "Position", problem)
    _require_pair(rules, ("position_text", "path_text"), ("read_position", "read_state"))
    _require_pair(rules, ("can_pass",), ("pass_turn",))
    _require_pair(rules, ("piece_features",), ("PIECE_FEATURES",))
    _require_pair(rules, ("feature_input",), ("FEATURE_INPUTS",))
    _require_pair(rules, ("king_bucket",), ("KING_BUCKETS",))
    _require_pair(rules, ("output_bucket",), ("OUTPUT_BUCKETS",))


def _problem_with_record(record: Any) -> str | None:
    if not (isinstance(record, type) and issubclass(record, Record)):
        return "Position must be a class derived from plyforge.rules.Record"
    if (size := record._dtype.itemsize) > _MAX_POSITION_BYTES:
        return f"Position takes {size:,} bytes, and may take at most {_MAX_POSITION_BYTES:,}"
    for name, declared in record._fields.items():
        if not declared.is_record and declared.dtype.base.name not in _FIELD_TYPES:
            return f"the field {name} must hold int, float, bool, or a narrower type like np.int8"
    for name in vars(record).keys() - record._fields.keys():
        if not name.startswith("_") and not hasattr(vars(record)[name], "__get__"):
            return f"{name} is not a field; write `{name}: int` or `{name} = field(int, SIZE)`"
    return None


def _is_users(value: object) -> bool:
    return callable(value) and not getattr(value, "__module__", "").startswith("plyforge.")


def _require_pair(rules: ModuleType, one: Sequence[str], other: Sequence[str]) -> None:
    """Require a name from each group, or from neither."""
    for group, partners in (one, other), (other, one):
        name = next((name for name in group if hasattr(rules, name)), None)
        if name and not any(hasattr(rules, partner) for partner in partners):
            given, missing = (n if n.isupper() else f"{n}()" for n in (name, partners[0]))
            raise definition_error(rules, name, f"{given} is of no use without {missing}")


def _require_function(rules: ModuleType, name: str, parameters: Sequence[str]) -> None:
    value = getattr(rules, name)
    if not (callable(value) and accepts_arguments(value, len(parameters))):
        raise _misused(rules, name, f"a function {name}({', '.join(parameters)})")


def _guarded_kernel(rules: ModuleType, hook: Hook[Any, Any]) -> Kernel[Any, Any]:
    function = getattr(rules, hook.name)
    parameters = list(inspect.signature(hook.function).parameters)
    if not (inspect.isfunction(function) or isinstance(function, Kernel)):
        raise _misused(rules, hook.name, f"a function {hook.name}({', '.join(parameters)})")
    if not (hook in (*LISTING_HOOKS, contract.piece_features) and accepts_arguments(function, 1)):
        _require_function(rules, hook.name, parameters)
    function = _as_kernel(function)
    if hook is contract.piece_features:
        return guarded_features(function, int(rules.PIECE_FEATURES))
    if hook is contract.feature_input:
        return guarded_index(function, hook.name, 3, int(rules.FEATURE_INPUTS))
    if hook is contract.feature_view and hasattr(rules, "KING_BUCKETS"):  # they share a number
        return guarded_index(function, hook.name, 2, 2**62 // contract.MAX_BUCKETS)
    if hook is contract.king_bucket:
        return guarded_index(function, hook.name, 2, int(rules.KING_BUCKETS))
    if hook is contract.output_bucket:
        return guarded_index(function, hook.name, 1, int(rules.OUTPUT_BUCKETS))
    return guarded(hook, function, int(getattr(rules, "MAX_MOVES", contract.DEFAULT_MAX_MOVES)))


def _guarded_function(rules: ModuleType, name: str) -> Any:
    parameters = _PARAMETERS.get(name)
    if parameters is None:
        parameters = list(inspect.signature(vars(Notation)[name]).parameters)[1:]
    _require_function(rules, name, parameters)
    function = getattr(rules, name)
    if name in _CHANGING_THE_POSITION:
        function = checking_fields(function, rules.Position)
    return locating_errors(function, str(rules.__file__), name, _RETURN_TYPES[name])


def _guarded_planes(rules: ModuleType) -> dict[str, Kernel[Any, Any]]:
    for partner in ("PLANE_SHAPE", "move_index", "MOVE_INDICES"):
        _require_pair(rules, ("features",), (partner,))
    _require_function(rules, "features", ["pos", "planes"])
    _require_function(rules, "move_index", ["pos", "move"])
    _, rows, columns = rules.PLANE_SHAPE
    if getattr(rules, "SYMMETRY", None) in ("square", "diagonal") and rows != columns:
        raise definition_error(rules, "SYMMETRY", f"planes of {rows} by {columns} are not square")
    index = guarded_index(_as_kernel(rules.move_index), "move_index", 2, int(rules.MOVE_INDICES))
    return {"features": _as_kernel(rules.features), "move_index": index}


def _as_kernel(function: Any) -> Kernel[Any, Any]:
    return function if isinstance(function, Kernel) else kernel(function)
