"""Lowering a user's kernel with its shortcuts and safepoints, and without reference counts."""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from llvmlite.ir import MDValue
from numba.core import cgutils, ir, lowering, types
from numba.core.analysis import compute_cfg_from_blocks, compute_live_map, compute_use_defs
from numba.core.runtime.context import NRTContext

from plyforge.jit import markers
from plyforge.jit.runtime import arena, lifetimes, lists
from plyforge.jit.runtime.array_access import is_plain, map_elements
from plyforge.jit.runtime.collection import Collection
from plyforge.jit.runtime.emitter import I32, I64, Emitter, Operand, find_shortcut
from plyforge.jit.runtime.passes import operation_of
from plyforge.jit.runtime.tables import TableType

_MAX_UNROLLED = 2500  # statements of Numba's IR, of which a line of Python makes about fifteen
_MAX_TURNS = 16

_COMPARISONS = operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge
_ARITHMETIC = operator.add, operator.sub, operator.mul, operator.neg
_LOGIC = operator.and_, operator.or_, operator.xor, operator.invert
_ELEMENTWISE: dict[Any, Any] = {same: same for same in (*_COMPARISONS, *_ARITHMETIC, *_LOGIC)}
_ELEMENTWISE[np.absolute] = abs
"""What is done to single elements for each operation on arrays that has a shortcut."""
_ON_TRUTHS = {operator.add: operator.or_, operator.mul: operator.and_}  # as NumPy has it


class ArenaMemory(NRTContext):
    """Numba's way to allocate. In the function being lowered, it notes that and counts nothing."""

    def __init__(self, context: Any, lowerer: "ArenaLower") -> None:
        super().__init__(context, context.enable_nrt)
        self._lowerer = lowerer

    def _call_incref_decref(self, builder: Any, *arguments: Any) -> None:
        if builder is not self._lowerer.builder:
            super()._call_incref_decref(builder, *arguments)

    def _checked(self, builder: Any, memory: Any) -> Any:
        is_refused = builder.icmp_unsigned("==", memory, memory.type(None))
        Emitter(self._context, builder).fail_if(is_refused, MemoryError, arena.OUT_OF_MEMORY)
        return memory

    def allocate(self, builder: Any, size: Any) -> Any:
        return self._checked(builder, self.allocate_unchecked(builder, size))

    def meminfo_alloc(self, builder: Any, size: Any) -> Any:
        return self._checked(builder, self.meminfo_alloc_unchecked(builder, size))


def _noting_allocation(method: Callable[..., Any]) -> Callable[..., Any]:
    def allocator(self: ArenaMemory, *arguments: Any, **named: Any) -> Any:
        self._lowerer.library.allocations += 1
        return method(self, *arguments, **named)

    return allocator


for _name, _method in vars(NRTContext).items():
    if _name.endswith("_unchecked") and not _name.startswith("meminfo_varsize"):  # that is growth
        setattr(ArenaMemory, _name, _noting_allocation(_method))


def allocates(library: Any) -> bool:
    """Whether one of Numba's routines may allocate."""
    names = (function.name for function in library._final_module.functions)
    return any(name.startswith(arena.ALLOCATORS) for name in names) or any(
        map(allocates, library._linking_libraries)
    )


class ArenaLower(lowering.Lower):
    """Its `library` counts the `allocations` that it emits and does not itself release."""

    context: Any

    def init(self) -> None:
        super().init()
        graph = compute_cfg_from_blocks(self.blocks)
        uses = self._uses = compute_use_defs(self.blocks)
        self._live_on_entry = compute_live_map(graph, self.blocks, uses.usemap, uses.defmap)
        self._labels = {id(block): label for label, block in self.blocks.items()}
        self._loops = graph.loops()
        self._looping = {label for loop in self._loops.values() for label in loop.body}
        self._unrolled = self._loops_to_unroll()
        self._is_marked = markers.is_marked(self.library.kernel.function)
        self._scopes: dict[int, lifetimes.LoopScope] = {}
        self._gaps: dict[int, tuple[Any, Any]] = {}
        self._allocating: set[int] = set()
        self._safepoints: lifetimes.Safepoints | None = None
        # What a generator holds is hidden from the collector.
        kinds = self.fndesc.typemap.values()
        self._can_collect = not any(isinstance(kind, types.Generator) for kind in kinds)
        self._can_collect &= self.generator_info is None

    def incref(self, numba_type: Any, value: Any) -> None:
        pass

    decref = incref

    def create_cpython_wrapper(self, release_gil: bool = False) -> None:
        """Arrays from Python are only borrowed, since nothing would count their references down."""
        if lifetimes.holds_memory(self.context, self.fndesc.restype):
            return  # such a result dies with the arena, and the linker refuses it
        self.context = self.context.subtarget(enable_nrt=False)
        super().create_cpython_wrapper(release_gil)

    def pre_lower(self) -> None:
        super().pre_lower()
        heads = filter(self._hands_nothing_on, self._loops) if self._can_collect else ()
        self._scopes = {head: lifetimes.LoopScope(self.builder) for head in heads}

    def _hands_nothing_on(self, head: int) -> bool:
        assigned = {name for label in self._loops[head].body for name in self._uses.defmap[label]}
        return all(
            name not in assigned and lifetimes.is_flat(self.context, self.typeof(name))
            for name in self._live_on_entry[head]
            if lifetimes.holds_memory(self.context, self.typeof(name))
        )

    def post_lower(self) -> None:
        """Only now is it known which loops allocate, so a gap was left at the head of each."""
        for head, (gap, onward) in self._gaps.items():
            self.builder.position_at_end(gap)
            if self._allocating & self._loops[head].body:
                self._scopes[head].turn(self.context, self.builder)
            self.builder.branch(onward)
        super().post_lower()

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        label = self._label = self._labels[id(block)]
        if label in self._scopes:
            self._gaps[label] = self.builder.block, self.builder.append_basic_block("turn")
            self.builder.position_at_end(self._gaps[label][1])
        for target in self._scopes.keys() & block.terminator.get_targets():
            if label not in self._loops[target].body:
                self._scopes[target].enter(self.builder)
        self._live = set(self._live_on_entry[label])
        self._last_mark: tuple[str, int, str] | None = None

    def post_block(self, block: Any) -> None:
        super().post_block(block)
        for target in block.terminator.get_targets():
            if target in self._unrolled and self._label in self._loops[target].body:
                self.builder.block.terminator.set_metadata("llvm.loop", self._unrolled[target])

    def _loops_to_unroll(self) -> dict[int, Any]:
        """LLVM's metadata that asks for that, by the label of the loop's head.

        A loop over a tuple or a constant list, such as the eight directions, is unrolled unless it
        is too long. Its items become constants, and each copy's branches are predicted apart.
        """
        sizes = {label: len(block.body) for label, block in self.blocks.items()}
        unrolled = {}
        for head, loop in sorted(self._loops.items(), key=lambda item: len(item[1].body)):
            steps = self.blocks[head].find_exprs("iternext")
            iterator: Any = next((self.typeof(step.value.name) for step in steps), None)
            is_tuple = isinstance(iterator, types.UniTupleIter)
            turns = len(iterator.container) if is_tuple else getattr(iterator, "length", None)
            if not turns or turns > _MAX_TURNS:
                continue
            if turns * sum(sizes[label] for label in loop.body) <= _MAX_UNROLLED:
                sizes |= {label: turns * sizes[label] for label in loop.body}
                # Asking for `unroll.full` would print a warning wherever LLVM cannot count turns.
                # The one more is the test that ends the loop.
                count = ["llvm.loop.unroll.count", I32(turns + 1)]
                node = unrolled[head] = MDValue(self.module, (), str(len(self.module.metadata)))
                node.operands = node, self.module.add_metadata(count)
        return unrolled

    def lower_inst(self, statement: Any) -> None:
        if self._is_marked and not isinstance(statement, ir.Del):
            self._mark(statement)
        unit = self.library
        allocations, self._routines_before = unit.allocations, len(unit._linking_libraries)
        if not self._lower_store(statement):
            super().lower_inst(statement)
        unit.allocations += self.calls_allocating_routine()
        if isinstance(statement, ir.Assign):
            self._live.add(statement.target.name)
        elif isinstance(statement, ir.Del):
            self._live.discard(statement.value)
        if unit.allocations > allocations and not statement.is_terminator:
            self._allocating.add(self._label)
            if self._label in self._looping or unit.is_recursive:
                self._add_safepoint()

    def _mark(self, statement: Any) -> None:
        mark = statement.loc.filename, statement.loc.line, self._activity(statement)
        if mark != self._last_mark:
            markers.mark_line(self.context, self.builder, *mark)
        self._last_mark = mark

    def _activity(self, statement: Any) -> str:
        """Which of the things that the profiler has a hint for a statement does, if any."""
        expression: Any = getattr(statement, "value", None)
        operation = getattr(expression, "op", None)
        if operation in (None, "getattr", "cast") and not isinstance(statement, ir.SetItem):
            return ""
        if operation == "call":
            operation = operation_of(self.typeof(expression.func.name))
            if hasattr(operation, "callee"):  # its own lines are marked
                return ""
        elif operation == "binop":
            operation = expression.fn
        kinds = [self._type(variable) for variable in statement.list_vars()]
        made = self.typeof(statement.target.name) if isinstance(statement, ir.Assign) else None
        if any(isinstance(kind, types.UnicodeType) for kind in kinds):
            return "text"
        if any(isinstance(kind, TableType) for kind in kinds):
            return "table"
        if operation in (operator.contains, "index", "count", "remove"):
            return "search" if any(isinstance(kind, types.List) for kind in kinds) else ""
        if operation in ("getitem", "static_getitem", "pair_first"):
            return ""
        return {types.Array: "array", types.List: "list"}.get(type(made), "")

    def calls_allocating_routine(self) -> bool:
        """Whether the statement being lowered does so."""
        return any(map(allocates, self.library._linking_libraries[self._routines_before :]))

    def _add_safepoint(self) -> None:
        if not self._can_collect:
            return
        self._safepoints = self._safepoints or lifetimes.Safepoints(self.context, self.builder)
        # The arguments are live in the caller, and may have been given something new to hold.
        live = list(zip(self.fndesc.argtypes, self.fnargs, strict=True))
        for name in sorted(self._live):
            if lifetimes.holds_memory(self.context, self.typeof(name)):
                live.append((self.typeof(name), self.loadvar(name)))
        self._safepoints.add(live)

    def _operand(self, variable: Any) -> Operand:
        return Operand(self._type(variable), self.loadvar(variable.name))

    def _shortcut(
        self, operation: Any, variables: Sequence[Any], named: Any = (), wanted: Any = None
    ) -> Operand | None:
        """Emit an operation, if it has a shortcut."""
        given = [self._type(variable) for variable in variables]
        match = find_shortcut(operation, given, {name: self._type(v) for name, v in named})
        if match is None:
            return None
        result_type = match.result_type
        if isinstance(result_type, types.List | Collection) and type(wanted) is type(result_type):
            result_type = wanted  # later statements may have shown that it must hold more
        keywords = {name: self._operand(variable) for name, variable in named}
        operands = list(map(self._operand, variables))
        return Emitter(self.context, self.builder).take(match, result_type, operands, keywords)

    def _type(self, variable: Any) -> Any:
        numba_type = self.typeof(variable.name)
        return numba_type.this if isinstance(numba_type, types.BoundFunction) else numba_type

    def _lower_store(self, statement: Any) -> Operand | None:
        match statement:
            case ir.SetItem(target=target, index=index, value=value):
                return self._shortcut(operator.setitem, [target, index, value])
            case ir.StaticSetItem(target=target, index_var=index, value=value):
                return self._shortcut(operator.setitem, [target, index, value])
            case ir.DelItem(target=target, index=index):
                return self._shortcut(operator.delitem, [target, index])
        return None

    def lower_expr(self, result_type: Any, expression: Any) -> Any:
        result = self._lower_by_shortcut(result_type, expression)
        if result is None:
            return super().lower_expr(result_type, expression)
        return Emitter(self.context, self.builder).cast(result, result_type)

    def _lower_by_shortcut(self, wanted: Any, expression: Any) -> Operand | None:
        code = Emitter(self.context, self.builder)
        match expression.op:
            case "call" if expression._kws.keys() & {"condition", "has_room"}:
                return self._append(code, expression)
            case "call" if expression.vararg is None:
                function = self.typeof(expression.func.name)
                owner = [expression.func] if isinstance(function, types.BoundFunction) else []
                arguments = [*owner, *expression.args]
                return self._shortcut(operation_of(function), arguments, expression.kws, wanted)
            case "binop" | "inplace_binop":
                is_copied = expression.op != "binop" and not self._type(expression.lhs).mutable
                operation = expression.immutable_fn if is_copied else expression.fn
                return self._shortcut(operation, [expression.lhs, expression.rhs], (), wanted)
            case "unary":
                return self._shortcut(expression.fn, [expression.value])
            case "getitem":
                return self._shortcut(operator.getitem, [expression.value, expression.index])
            case "static_getitem" if expression.index_var is not None:
                return self._shortcut(operator.getitem, [expression.value, expression.index_var])
            case "getiter" | "iternext":
                if "filled" in expression._kws:
                    self._reserve(code, expression)
                return self._shortcut(expression.op, [expression.value])
            case "build_list" if isinstance(wanted, types.List):
                items = list(map(self._operand, expression.items))
                return lists.build_list(code, wanted, items, self._label in self._looping)
            case "arrayexpr":
                return self._array_expression(code, expression)
        return None

    def _reserve(self, code: Emitter, start: Any) -> None:
        """The start of a loop that `ReserveBeforeLoop` has picked."""
        turns = code.word(code.call(len, self._operand(start.source)))
        items = lists.ListAccess.of(code, self._operand(start.filled))
        items.reserve(self.builder.mul(turns, I64(start.appends)))

    def _append(self, code: Emitter, call: Any) -> Operand:
        """A call that one of the passes in `appending` has changed."""
        is_wanted = cgutils.true_bit
        if "condition" in call._kws:
            condition = self.loadvar(call.condition.name)
            is_wanted = condition if call.when else self.builder.not_(condition)
        items = lists.ListAccess.of(code, self._operand(call.func))
        items.append(self._operand(call.args[0]), is_wanted, "has_room" in call._kws)
        return Operand(types.none, self.context.get_dummy_value())

    def _array_expression(self, code: Emitter, expression: Any) -> Operand | None:
        """Arithmetic on arrays, which Numba has gathered into a tree, as one loop."""
        kinds = {variable.name: self._type(variable) for variable in expression.list_vars()}
        names = [name for name, kind in kinds.items() if is_plain(kind)]
        scalars = (kind for name, kind in kinds.items() if name not in names)
        are_numbers = all(isinstance(kind, types.Number | types.Boolean) for kind in scalars)
        if not (are_numbers and _ELEMENTWISE.keys() >= set(_operations(expression.expr))):
            return None

        def evaluate(node: Any, elements: dict[str, Operand]) -> Operand:
            if isinstance(node, ir.Var):
                return elements.get(node.name) or self._operand(node)
            if isinstance(node, ir.Const):
                kind = self.context.typing_context.resolve_value_type(node.value)
                return Operand(kind, self.context.get_constant(kind, node.value))
            operation, branches = node
            given = [evaluate(branch, elements) for branch in branches]
            if all(operand.type == types.boolean for operand in given):
                operation = _ON_TRUTHS.get(operation, operation)
            return code.call(_ELEMENTWISE[operation], *given)

        def element(*elements: Operand) -> Operand:
            return evaluate(expression.expr, dict(zip(names, elements, strict=True)))

        operands = [Operand(kinds[name], self.loadvar(name)) for name in names]
        return map_elements(code, expression.ty, operands, element)


def _operations(node: Any) -> Iterator[Any]:
    if isinstance(node, tuple):
        yield node[0]
        for branch in node[1]:
            yield from _operations(branch)
