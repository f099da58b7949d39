"""Sets and dicts. Both go through their keys in the order in which those were added."""

import operator
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from numba.core import cgutils, types

from plyforge.jit.runtime.collection import (
    Collection,
    CollectionIterator,
    register_collection,
    resume,
)
from plyforge.jit.runtime.emitter import (
    ANY,
    I64,
    Emitter,
    Operand,
    boolean,
    integer,
    item_type,
    iternext_type,
    shortcut,
    unified,
    widened,
)
from plyforge.jit.runtime.hashing import TableAccess, is_hashable


class TableType(Collection):
    @property
    def columns(self) -> tuple[Any, ...]:
        return self.members

    def item(self, code: Emitter, access: TableAccess, entry: Any) -> Any:
        """What iteration gives for an entry."""
        return access.key(entry).value

    def stamp(self, code: Emitter, items: Operand) -> Any:
        header = TableAccess(code, items).header
        return code.builder.add(code.builder.shl(header["removals"], I64(32)), header["size"])

    def holding(self, *members: Any) -> Any:
        table = super().holding(*map(widened, members))
        return table if table is not None and is_hashable(table.members[0]) else None


@register_collection
class SetType(TableType):
    python_class: type = set


@register_collection
class FrozenSetType(SetType):
    python_class = frozenset


@register_collection
class MappingType(TableType):
    python_class = dict


@register_collection
class DefaultMappingType(MappingType):
    """A `defaultdict` of numbers or of lists."""


class _ViewType(TableType):
    python_class = list


@register_collection
class _KeysType(_ViewType):
    def __init__(self, *members: Any) -> None:
        super().__init__(*members)
        self.name = f"keys({self.name})"


@register_collection
class _ValuesType(_ViewType):
    def __init__(self, *members: Any) -> None:
        super().__init__(*members)
        self.name, self.dtype = f"values({self.name})", members[1]

    def item(self, code: Emitter, access: TableAccess, entry: Any) -> Any:
        return access.value(entry).value


@register_collection
class _ItemsType(_ViewType):
    def __init__(self, *members: Any) -> None:
        super().__init__(*members)
        self.name, self.dtype = f"items({self.name})", types.Tuple(members)

    def item(self, code: Emitter, access: TableAccess, entry: Any) -> Any:
        pair = access.key(entry).value, access.value(entry).value
        return code.context.make_tuple(code.builder, self.dtype, pair)


_KEYED = SetType | MappingType
_NO_KEY = "the key is not there"


def _holding(table: TableType, *members: Any) -> Any:
    return table.holding(*members)


def _if_it_fits(result: Callable[[Any], Any]) -> Callable[..., Any]:
    """The type of an operation that cannot change its table's type."""
    return lambda table, *members: result(table) if table.holding(*members) == table else None


def _same_type(table: TableType, *_: Any) -> TableType:
    return table


def _value_type(table: TableType, *_: Any) -> Any:
    return table.members[1]


# Both


@shortcut(len, taking=[TableType], result=types.int64)
def _len(code: Emitter, table: Operand) -> Operand:
    return integer(TableAccess(code, table).header["size"])


@shortcut(
    operator.contains, taking=[_KEYED | _KeysType, ANY], result=_if_it_fits(lambda _: types.boolean)
)
def _contains(code: Emitter, table: Operand, key: Operand) -> Operand:
    return boolean(TableAccess(code, table).find(key)[0])


@shortcut("clear", taking=[_KEYED], result=types.none)
def _clear(code: Emitter, table: Operand) -> None:
    access = TableAccess(code, table)
    access.count_removal()
    access.clear()


def _next_type(iterator: CollectionIterator) -> Any:
    return iternext_type(iterator) if isinstance(iterator.collection, TableType) else None


@shortcut("iternext", taking=[CollectionIterator], result=_next_type)
def _next(code: Emitter, iterator: Operand) -> Operand:
    table, position = resume(code, iterator)
    access = TableAccess(code, table)
    with access.next_entry(position) as (step, entry):
        step.first = table.type.item(code, access, entry)
    return Operand(code.result_type, step._getvalue())


# Sets


def set_display(*items: Any) -> set[Any]:
    """What `{a, b}` is compiled as a call of."""
    return set(items)


def _display_type(*items: Any) -> Any:
    item = unified(*map(widened, items))
    return None if item is None else SetType(types.undefined).holding(item)


@shortcut(set_display, taking=[ANY], result=_display_type)
def _set_display(code: Emitter, *items: Operand) -> Operand:
    made = TableAccess.new(code, code.result_type)
    for item in items:
        _add(code, made, item)
    return made


def _set_type(iterable: Any = None) -> Any:
    return _display_type() if iterable is None else _display_type(item_type(iterable))


def _frozen_type(iterable: Any = None) -> Any:
    thawed = _set_type(iterable)
    return thawed and FrozenSetType(*thawed.members)


@shortcut(set, taking=[types.IterableType], result=_set_type)
@shortcut(frozenset, taking=[types.IterableType], result=_frozen_type)
@shortcut("copy", taking=[SetType], result=_same_type)
def _new_set(code: Emitter, iterable: Operand | None = None) -> Operand:
    made = TableAccess.new(code, code.result_type)
    if iterable:
        _update(code, made, iterable)
    return made


@shortcut("add", taking=[SetType, ANY], result=types.none, refines=_holding)
def _add(code: Emitter, items: Operand, item: Operand) -> None:
    TableAccess(code, items).insert(item)


@shortcut("discard", taking=[SetType, ANY], result=types.none, refines=_holding)
def _discard(code: Emitter, items: Operand, item: Operand) -> None:
    TableAccess(code, items).remove(item)


@shortcut("remove", taking=[SetType, ANY], result=types.none, refines=_holding)
@shortcut(operator.delitem, taking=[MappingType, ANY], result=_if_it_fits(lambda _: types.none))
def _remove(code: Emitter, table: Operand, key: Operand) -> None:
    was_there, _ = TableAccess(code, table).remove(key)
    code.fail_if(code.builder.not_(was_there), KeyError, _NO_KEY)


@shortcut("pop", taking=[SetType], result=item_type)
def _pop_any(code: Emitter, items: Operand) -> Operand:
    access = TableAccess(code, items)
    return access.key(access.remove_last("pop from an empty set"))


def _holding_all(items: SetType, other: Any) -> Any:
    return items.holding(item_type(other))


def _alike(items: SetType, other: Any) -> Any:
    return items if _holding_all(items, other) == items else None


def _as_set(code: Emitter, items: Operand, set_type: Any) -> Operand:
    if items.type == set_type:
        return items
    return _new_set(Emitter(code.context, code.builder, set_type), items)


def _update(code: Emitter, items: Operand, other: Operand) -> None:
    with code.each(other) as (item, _):
        _add(code, items, item)


def _intersect(code: Emitter, items: Operand, other: Operand) -> None:
    other = _as_set(code, other, items.type)
    with (
        code.each(code.call(list, items)) as (item, _),
        code.builder.if_then(code.builder.not_(_contains(code, other, item).value)),
    ):
        _discard(code, items, item)


def _subtract(code: Emitter, items: Operand, other: Operand) -> None:
    with code.each(code.call(list, other)) as (item, _):
        _discard(code, items, item)


def _toggle(code: Emitter, items: Operand, other: Operand) -> None:
    with code.each(code.call(list, _as_set(code, other, items.type))) as (item, _):
        was_there, _ = TableAccess(code, items).remove(item)
        with code.builder.if_then(code.builder.not_(was_there)):
            _add(code, items, item)


def _declare_algebra(change: Any, method: str, updater: str, binary: Any, in_place: Any) -> None:
    """The four spellings of an operation such as union."""
    taking = [SetType, types.IterableType]
    shortcut(updater, taking=taking, result=types.none, refines=_holding_all)(change)

    @shortcut(in_place, taking=taking, result=_alike)
    def changed(code: Emitter, items: Operand, other: Operand) -> Operand:
        change(code, items, other)
        return items

    @shortcut(in_place, taking=[FrozenSetType, types.IterableType], result=_holding_all)
    @shortcut(method, binary, taking=taking, result=_holding_all)
    def changed_copy(code: Emitter, items: Operand, other: Operand) -> Operand:
        return changed(code, _new_set(code, items), other)


_declare_algebra(_update, "union", "update", operator.or_, operator.ior)
_declare_algebra(_intersect, "intersection", "intersection_update", operator.and_, operator.iand)
_declare_algebra(_subtract, "difference", "difference_update", operator.sub, operator.isub)
_declare_algebra(
    _toggle, "symmetric_difference", "symmetric_difference_update", operator.xor, operator.ixor
)


def _relation_type(items: SetType, other: Any) -> Any:
    return None if _alike(items, other) is None else types.boolean


def _overlap(code: Emitter, items: Operand, other: Operand) -> tuple[Any, Any, Any]:
    """The sizes of the intersection of two sets, and of each."""
    other, shared = _as_set(code, other, items.type), code.variable(I64(0))
    with code.each(items) as (item, _):
        code.increase(shared, code.word(_contains(code, other, item)))
    return code.builder.load(shared), _len(code, items).value, _len(code, other).value


def _declare_relation(operation: Any, to_first: str, to_second: str) -> None:
    """A relation is known by how the intersection's size compares with that of each set."""
    other_class = types.IterableType if isinstance(operation, str) else SetType

    @shortcut(operation, taking=[SetType, other_class], result=_relation_type)
    def relation(code: Emitter, items: Operand, other: Operand) -> Operand:
        compare, (shared, first, second) = code.builder.icmp_signed, _overlap(code, items, other)
        tests = compare(to_first, shared, first), compare(to_second, shared, second)
        return boolean(code.builder.and_(*tests))


_declare_relation("issubset", "==", "<=")
_declare_relation("issuperset", "<=", "==")
_declare_relation(operator.le, "==", "<=")
_declare_relation(operator.ge, "<=", "==")
_declare_relation(operator.lt, "==", "<")
_declare_relation(operator.gt, "<", "==")
_declare_relation(operator.eq, "==", "==")


@shortcut(operator.ne, taking=[SetType], result=_relation_type)
def _differs(code: Emitter, items: Operand, other: Operand) -> Operand:
    return boolean(code.builder.not_(code.call(operator.eq, items, other).value))


@shortcut("isdisjoint", taking=[SetType, types.IterableType], result=_relation_type)
def _isdisjoint(code: Emitter, items: Operand, other: Operand) -> Operand:
    return boolean(cgutils.is_null(code.builder, _overlap(code, items, other)[0]))


# Dicts


def dict_display(*keys_and_values: Any) -> dict[Any, Any]:
    """What `{k: v}` is compiled as a call of."""
    return dict(zip(keys_and_values[::2], keys_and_values[1::2], strict=True))


def _dict_display_type(*given: Any) -> Any:
    members = [unified(*map(widened, given[start::2])) for start in (0, 1)]
    if any(member is None for member in members):
        return None
    return MappingType(types.undefined, types.undefined).holding(*members)


@shortcut(dict_display, taking=[ANY], result=_dict_display_type)
def _dict_display(code: Emitter, *given: Operand) -> Operand:
    made = TableAccess.new(code, code.result_type)
    for key, value in zip(given[::2], given[1::2], strict=True):
        _setitem(code, made, key, value)
    return made


def _pair_types(source: Any) -> Any:
    """The types of the keys and values that `dict(source)` would have, or None."""
    if isinstance(source, MappingType):
        return source.members
    pair = item_type(source)
    return tuple(pair) if isinstance(pair, types.BaseTuple) and len(pair) == 2 else None


def _dict_type(source: Any = None) -> Any:
    members = () if source is None else _pair_types(source)
    return None if members is None else _dict_display_type(*members)


@shortcut(dict, taking=[types.IterableType], result=_dict_type)
@shortcut("copy", taking=[MappingType], result=_same_type)
def _new_dict(code: Emitter, source: Operand | None = None) -> Operand:
    made = TableAccess.new(code, code.result_type)
    if source:
        _update_dict(code, made, source)
    return made


def _default_dict_type(factory: Any) -> Any:
    made: dict[type, Any] = {int: types.int64, float: types.float64, bool: types.boolean}
    made |= {list: types.List(types.undefined), set: SetType(types.undefined)}
    value = made.get(factory.typing_key)
    return None if value is None else DefaultMappingType(types.undefined, value)


@shortcut(defaultdict, taking=[types.Function], result=_default_dict_type)
def _new_default_dict(code: Emitter, factory: Operand) -> Operand:
    return TableAccess.new(code, code.result_type)


def _holding_pairs(table: MappingType, source: Any) -> Any:
    members = _pair_types(source)
    return None if members is None else table.holding(*members)


@shortcut(
    "update",
    "_update_from_bytecode",
    taking=[MappingType, types.IterableType],
    result=types.none,
    refines=_holding_pairs,
)
def _update_dict(code: Emitter, table: Operand, source: Operand) -> None:
    pairs = code.call("items", source) if isinstance(source.type, MappingType) else source
    with code.each(pairs) as (pair, _):
        _setitem(code, table, *code.members(pair))


@shortcut("__setitem__", taking=[MappingType, ANY], result=types.none, refines=_holding)
@shortcut(operator.setitem, taking=[MappingType, ANY], result=_if_it_fits(lambda _: types.none))
def _setitem(code: Emitter, table: Operand, key: Operand, value: Operand) -> None:
    access = TableAccess(code, table)
    access.set_value(access.insert(key), value)


@shortcut("__getitem__", taking=[MappingType, ANY], result=_value_type, refines=_holding)
@shortcut(operator.getitem, taking=[MappingType, ANY], result=_if_it_fits(_value_type))
def _getitem(code: Emitter, table: Operand, key: Operand) -> Operand:
    access, value_type = TableAccess(code, table), _value_type(table.type)
    is_found, entry, _ = access.find(key)
    if not isinstance(table.type, DefaultMappingType):
        code.fail_if(code.builder.not_(is_found), KeyError, _NO_KEY)
        return access.value(entry)
    result = code.variable(entry)
    with code.builder.if_then(code.builder.not_(is_found)):
        code.builder.store(access.insert(key, empty_value(code, value_type)), result)
    return access.value(code.builder.load(result))


def empty_value(code: Emitter, numba_type: Any) -> Operand:
    """Zero, or an empty container."""
    code = Emitter(code.context, code.builder, numba_type)
    if isinstance(numba_type, TableType):
        return TableAccess.new(code, numba_type)
    if isinstance(numba_type, Collection):
        return code.construct(numba_type.python_class)
    if isinstance(numba_type, types.List):
        return code.construct(list)
    return Operand(numba_type, code.context.get_constant_null(numba_type))


@shortcut("setdefault", taking=[MappingType, ANY], result=_value_type, refines=_holding)
def _setdefault(code: Emitter, table: Operand, key: Operand, default: Operand) -> Operand:
    access = TableAccess(code, table)
    return access.value(access.insert(key, default))


def _holding_default(table: MappingType, key: Any, default: Any = types.none) -> Any:
    """A default shows what an empty dict is to hold, but is not itself stored."""
    shows = _value_type(table) == types.undefined and default != types.none
    return table.holding(key, default) if shows else table.holding(key)


def _get_type(table: MappingType, key: Any, default: Any = types.none) -> Any:
    return unified(_value_type(table), default)


def _value_or(code: Emitter, table: Operand, found: tuple[Any, Any], default: Operand) -> Operand:
    is_found, entry = found
    result = code.variable(code.cast(default, code.result_type))
    with code.builder.if_then(is_found):
        value = TableAccess(code, table).value(entry)
        code.builder.store(code.cast(value, code.result_type), result)
    return Operand(code.result_type, code.builder.load(result))


@shortcut("get", taking=[MappingType, ANY], result=_get_type, refines=_holding_default)
def _get(code: Emitter, table: Operand, key: Operand, default: Operand | None = None) -> Operand:
    default = default or Operand(types.none, code.context.get_dummy_value())
    return _value_or(code, table, TableAccess(code, table).find(key)[:2], default)


@shortcut("pop", taking=[MappingType, ANY], result=_get_type, refines=_holding_default)
def _pop_or(code: Emitter, table: Operand, key: Operand, default: Operand) -> Operand:
    return _value_or(code, table, TableAccess(code, table).remove(key), default)


@shortcut("pop", taking=[MappingType, ANY], result=_value_type, refines=_holding)
def _pop(code: Emitter, table: Operand, key: Operand) -> Operand:
    access = TableAccess(code, table)
    was_there, entry = access.remove(key)
    code.fail_if(code.builder.not_(was_there), KeyError, _NO_KEY)
    return access.value(entry)


@shortcut("popitem", taking=[MappingType], result=lambda table: types.Tuple(table.members))
def _popitem(code: Emitter, table: Operand) -> Operand:
    access = TableAccess(code, table)
    entry = access.remove_last("the dict is empty")
    return Operand(code.result_type, _ItemsType(*table.type.members).item(code, access, entry))


@shortcut("keys", taking=[MappingType], result=lambda table: _KeysType(*table.members))
@shortcut("values", taking=[MappingType], result=lambda table: _ValuesType(*table.members))
@shortcut("items", taking=[MappingType], result=lambda table: _ItemsType(*table.members))
def _view(code: Emitter, table: Operand) -> Operand:
    return Operand(code.result_type, table.value)
