"""What the types of sets, dicts and deques share: each value is one pointer into the arena."""

from collections.abc import Sequence
from typing import Any

from numba.core import types
from numba.core.datamodel import models, register_default
from numba.core.imputils import lower_builtin
from numba.core.pythonapi import box

from plyforge.jit.runtime.emitter import I32, I64, Emitter, Operand, shortcut, unified


class Collection(types.Container):
    """`members` are the types of what it holds, which are undefined until something is put in."""

    mutable = True
    name: str
    python_class: type

    def __init__(self, *members: Any) -> None:
        self.members = members
        self.dtype = members[0]
        super().__init__(f"{self.python_class.__name__}({', '.join(map(str, members))})")

    @property
    def key(self) -> Any:
        return self.members

    @property
    def iterator_type(self) -> "CollectionIterator":
        return CollectionIterator(self)

    def stamp(self, code: Emitter, items: Operand) -> Any:
        """A number that differs after any change that would mislead an iterator."""
        raise NotImplementedError

    def is_precise(self) -> bool:
        return all(member.is_precise() for member in self.members)

    def holding(self, *members: Any) -> Any:
        """The type that it needs to hold values of these types too, or None."""
        members = tuple(map(unified, self.members, members)) + self.members[len(members) :]
        return None if any(member is None for member in members) else type(self)(*members)

    def unify(self, context: Any, other: Any) -> Any:
        return self.holding(*other.members) if type(other) is type(self) else None


class CollectionIterator(types.SimpleIteratorType):
    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        super().__init__(f"iterator({collection})", collection.dtype)


class _CollectionModel(models.OpaqueModel):
    """The pointer passes for a MemInfo, so that it is found wherever Numba would count one."""

    def has_nrt_meminfo(self) -> bool:
        return True

    def get_nrt_meminfo(self, builder: Any, value: Any) -> Any:
        return value


@register_default(CollectionIterator)
class _IteratorModel(models.StructModel):
    def __init__(self, manager: Any, iterator: CollectionIterator) -> None:
        members = [
            ("collection", iterator.collection),
            ("index", types.EphemeralPointer(types.int64)),
            ("stamp", types.int64),
        ]
        super().__init__(manager, iterator, members)


def register_collection(collection_class: Any) -> Any:
    register_default(collection_class)(_CollectionModel)
    box(collection_class)(_to_python)
    return collection_class


@shortcut("getiter", taking=[Collection], result=lambda items: items.iterator_type)
def _iterator(code: Emitter, items: Operand) -> Operand:
    state = code.context.make_helper(code.builder, code.result_type)
    state.collection, state.stamp = items.value, items.type.stamp(code, items)
    state.index = code.variable(I64(0))
    return Operand(code.result_type, state._getvalue())


def resume(code: Emitter, iterator: Operand) -> tuple[Operand, Any]:
    """The collection that an iterator is over, and the variable that holds its index."""
    state = code.context.make_helper(code.builder, iterator.type, iterator.value)
    items = Operand(iterator.type.collection, state.collection)
    has_changed = code.builder.icmp_signed("!=", items.type.stamp(code, items), state.stamp)
    problem = "a loop changes what it goes through; let it go through a copy, such as list(items)"
    if code.builder.function.function_type.return_type == I32:  # or else it is boxing an exception
        code.fail_if(has_changed, RuntimeError, problem)
    return items, state.index


def _to_python(collection: Any, value: Any, boxing: Any) -> Any:
    """For `print`, and the arguments of an exception."""
    code, python = Emitter(boxing.context, boxing.builder), boxing.pyapi
    items = Operand(collection, value)
    if collection.python_class is dict:
        items = code.call("items", items)
    listed = python.list_new(I64(0))
    with code.each(items) as (item, _):
        boxed = boxing.box(item.type, item.value)
        python.list_append(listed, boxed)
        python.decref(boxed)
    python_class = python.unserialize(python.serialize_object(collection.python_class))
    result = python.call_function_objargs(python_class, [listed])
    python.decref(python_class)
    python.decref(listed)
    return result


def _offer_to_numba(operation: Any, *taking: Any) -> None:
    """Let Numba's own routines, such as `enumerate` and `min`, use a shortcut."""

    def lower(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        operands = map(Operand, signature.args, values)
        return Emitter(context, builder).call(operation, *operands).value

    lower_builtin(operation, *taking)(lower)


_offer_to_numba(len, Collection)
_offer_to_numba("getiter", Collection)
_offer_to_numba("iternext", CollectionIterator)
