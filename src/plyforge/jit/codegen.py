"""LLVM's optimiser and code generator, on a thread of their own.

They take most of a compile. Meanwhile Python can lower the next entry point, and other cores can
optimise other programs. llvmlite lets one thread at a time into LLVM, which is only needed within
one of LLVM's contexts. So each program is copied into a context of its own, and the long calls go
round llvmlite's lock.
"""

import ctypes
import threading
import weakref
from concurrent.futures import Future
from typing import Any

from llvmlite import binding as llvm
from llvmlite.binding import ffi
from numba.core import config
from numba.core.llvm_bindings import create_pass_builder
from numba.core.registry import cpu_target


class ObjectFile:
    """The machine code of a module. Work on it begins at once, and `wait` waits for the end."""

    def __init__(self, module: Any) -> None:
        # All that is quick is done here: each call from the thread must queue for Python's lock.
        context = llvm.create_context()
        self._module = llvm.parse_bitcode(module.as_bitcode(), context)
        weakref.finalize(self, _dispose, self._module, context).atexit = False
        self._machine = _target_machine()
        self._stages = [_tidying(self._machine), _optimising(self._machine)]
        self._machine_code: Future[bytes] = Future()
        # An executor would refuse work once the main thread has ended. A daemon would still be in
        # LLVM while the process's exit takes that apart.
        threading.Thread(target=self._work, name="plyforge-compiler", daemon=False).start()

    def _work(self) -> None:
        try:
            self._machine_code.set_result(self._generate())
        except Exception as error:
            self._machine_code.set_exception(error)

    def _generate(self) -> bytes:
        for passes, builder in self._stages:
            ffi.lib.LLVMPY_RunNewModulePassManager._cfn(passes, self._module, builder)
        emit = ffi.lib.LLVMPY_TargetMachineEmitToMemory._cfn
        with ffi.OutputString() as error:
            if not (buffer := emit(self._machine, self._module, True, error)):
                raise RuntimeError(str(error))
        start, size = ffi.lib.LLVMPY_GetBufferStart(buffer), ffi.lib.LLVMPY_GetBufferSize(buffer)
        machine_code = ctypes.string_at(start, size)
        ffi.lib.LLVMPY_DisposeMemoryBuffer(buffer)
        return machine_code

    def wait(self) -> bytes:
        return self._machine_code.result()

    def needed_symbols(self) -> list[str]:
        """What the code uses and does not define. Call `wait` first."""
        symbols = [*self._module.functions, *self._module.global_variables]
        return [s.name for s in symbols if s.is_declaration and not s.name.startswith("llvm.")]


def _dispose(module: Any, context: Any) -> None:
    """A context takes its modules with it, and Python's collector might free the context first."""
    module.close()
    context.close()


def _target_machine() -> Any:
    """One like Numba's own, which threads cannot share."""
    options = {"opt": config.OPT}
    cpu_target.target_context.codegen()._customize_tm_options(options)
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(**options)


def _tidying(machine: Any) -> tuple[Any, Any]:
    """A quick first pass, as Numba makes it, which inlines what must be and rotates loops."""
    builder = create_pass_builder(machine, opt=0)
    passes = builder.getModulePassManager()
    passes.add_loop_rotate_pass()
    passes.add_instruction_combine_pass()
    passes.add_jump_threading_pass()
    return passes, builder


def _optimising(machine: Any) -> tuple[Any, Any]:
    builder = create_pass_builder(machine, config.OPT, config.LOOP_VECTORIZE, config.SLP_VECTORIZE)
    passes = builder.getModulePassManager()
    return passes, builder
