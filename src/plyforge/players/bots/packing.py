"""Copying a user's function or object, with all that it refers to, for another process.

The user's own code is copied by value. So what runs is what the caller holds, even if it was typed
into a notebook, or its file has since been edited. A copy lives only in memory and in pipes, and
is never stored.
"""

import functools
import inspect
import io
import linecache
import marshal
import numbers
import pickle
import random
import struct
import sys
from collections.abc import Iterator, Set
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from types import CodeType
from typing import Any

import cloudpickle
import numpy as np

from plyforge.core.limits import Limits
from plyforge.core.options import Value
from plyforge.core.player import Player
from plyforge.errors import InputError
from plyforge.jit.kernels import Callee, Kernel
from plyforge.players.bots.digests import CodeDigest, is_users_module
from plyforge.players.bots.host import parameters_of
from plyforge.players.catalog import player

_NOT_OPTIONS = ("name", "update_seconds", *vars(Player))


@dataclass(frozen=True)
class PackedCode:
    """`digest` changes with the code and its data, and is otherwise alike in every session."""

    pickle: bytes
    """Of the value, and a function that seeds all the generators of random numbers in it."""
    digest: str
    files: frozenset[str]
    """The files, or the cells of a notebook, from which code was copied."""
    options: dict[str, Value]
    """A function's parameters that have defaults, or a `Player`'s attributes, with their values."""
    caps: Limits | None
    """A `Player`'s own limits. It is None for anything else."""

    @functools.cached_property
    def value(self) -> Any:
        """The original in the process that packed it, and a copy in any other."""
        return pickle.loads(self.pickle)[0]

    def __getstate__(self) -> dict[str, Any]:
        return {name: field for name, field in vars(self).items() if name != "value"}


def pack(value: object, name: str) -> PackedCode:
    """Copy a value as it is now. `name` is for the error if some part of it cannot be copied."""
    file = io.BytesIO()
    pickler = _CodePickler(file)
    try:
        digest = CodeDigest(value, pickler.reduce_object)
        with _copying_by_value(digest.modules):
            pickler.dump((value, functools.partial(_reseed, digest.generators)))
    except Exception as error:  # what cannot be pickled may refuse in any way
        raise InputError(
            f"{name} cannot be copied to a process of its own: {error}. "
            "Have it open such a thing when it is first called, or in its prepare()"
        ) from error
    caps = value.caps if isinstance(value, Player) else None
    options = _options_of(value)
    packed = PackedCode(file.getvalue(), digest.text, frozenset(pickler.files), options, caps)
    vars(packed)["value"] = value  # unpickling a class where it was defined would redefine it
    return packed


def _reseed(generators: list[Any], seed: int) -> None:
    """Otherwise every copy would draw the same numbers, and games would repeat each other."""
    seeds = random.Random(seed)
    for generator in generators:
        if isinstance(generator, np.random.Generator):
            bits = generator.bit_generator
            bits.state = type(bits)(seeds.getrandbits(64)).state
        elif hasattr(generator, "manual_seed"):  # PyTorch's
            generator.manual_seed(seeds.getrandbits(63))
        else:
            generator.seed(seeds.getrandbits(32))


def _options_of(value: object) -> dict[str, Value]:
    found: dict[str, object] = {}
    if isinstance(value, Player):
        names = [name for name in dir(value) if name[0] != "_" and name not in _NOT_OPTIONS]
        found = {name: inspect.getattr_static(value, name) for name in names}
    elif callable(value):
        found = {parameter.name: parameter.default for parameter in parameters_of(value)}
    options: dict[str, Value] = {}
    for name, default in found.items():
        if isinstance(default, bool | str):
            options[name] = default
        elif isinstance(default, numbers.Integral):
            options[name] = int(default)
        elif isinstance(default, numbers.Real):
            options[name] = float(default)
    return options


class _CodePickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.files: set[str] = set()

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, CodeType):
            self.files.add(value.co_filename)
            return _code_with_source, (marshal.dumps(value), linecache.getlines(value.co_filename))
        reduced = _reduce_specially(value)
        return super().reducer_override(value) if reduced is NotImplemented else reduced

    def reduce_object(self, value: object) -> Any:
        """How it would pickle what is neither a function nor a class, or NotImplemented."""
        reducer = self.dispatch_table.get(type(value), _reduce_specially)
        return reducer(value)


def _reduce_specially(value: object) -> Any:
    """A built-in player is made again from its spec, and caches and machine code stay behind."""
    if isinstance(value, Player) and (recipe := getattr(value, "_recipe", None)):
        return _remade, (*recipe, value.game, value.caps)
    if isinstance(value, Kernel) and is_users_module(value.__module__):
        return type(value), (value.function, value.inline, value.release_gil)
    if isinstance(value, Callee):
        return value.name
    if isinstance(value, struct.Struct):  # a `Record` class reads its fields with these
        return struct.Struct, (value.format,)
    if isinstance(value, functools._lru_cache_wrapper):
        return _memoised, (value.__wrapped__, value.cache_parameters())
    if isinstance(value, functools.cached_property):  # in Python 3.11 it holds a lock
        return functools.cached_property, (value.func,), {"attrname": value.attrname}
    return NotImplemented


def _code_with_source(marshalled: bytes, lines: list[str]) -> Any:
    """Tracebacks quote the source and the compiler rewrites it, but a notebook's has no file."""
    code = marshal.loads(marshalled)
    if lines:
        linecache.cache[code.co_filename] = (sum(map(len, lines)), None, lines, code.co_filename)
    return code


def _remade(spec: Any, keywords: dict[str, object], game: Any, caps: Limits) -> Player:
    seed = {} if "seed" in spec.options else {"seed": random.getrandbits(62)}
    made = player(str(spec), game, **seed, **keywords)
    made.caps = caps
    made.prepare()
    return made


def _memoised(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


@contextmanager
def _copying_by_value(modules: Set[str]) -> Iterator[None]:
    wanted = (modules & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as undoing:
        for module in map(sys.modules.__getitem__, wanted):
            cloudpickle.register_pickle_by_value(module)
            undoing.callback(cloudpickle.unregister_pickle_by_value, module)
        yield
