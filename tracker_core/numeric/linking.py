"""Having Numba optimise each kernel once, as a whole.

Numba optimises every function that a kernel calls, down to `max` and `np.empty`, and makes machine
code of it, and then does both again in each caller. Here callees are only translated and linked.
They become private to the kernel, so that its rounding never depends on what was compiled before.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite.binding import create_new_module_pass_manager  # type: ignore[import-untyped]
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock

_ENTRY = "_ZN7cpython"
"""How the name of a function that Python can call begins."""
_RUNTIME = "NRT_", "nrt_"
"""How the names begin of Numba's reference counting, which its own passes must recognise."""


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """The code of one function. Only one that Python can call becomes machine code."""

    is_kernel = False

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        if not self._has_entry():
            return
        for function in self._final_module.functions if self.is_kernel else ():
            if not (function.is_declaration or function.name.startswith((_ENTRY, *_RUNTIME))):
                function.linkage = "internal"
        # As much as Numba needs in order to drop reference counts from loops.
        passes = create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.add_refprune_pass()
        passes.run(self._final_module, self._codegen._pass_builder(opt=1))
        # Numba's own two rounds. A higher level takes longer, and makes no kernel faster.
        for options in {"opt": 0, "loop_vectorize": False, "cost": "cheap"}, {"opt": 2}:
            passes, builder = self._codegen._module_pass_manager(**options)
            passes.run(self._final_module, builder)

    def _finalize_final_module(self) -> None:
        if self._has_entry():
            super()._finalize_final_module()
        else:
            self._finalized = True

    def _has_entry(self) -> bool:
        return any(function.name.startswith(_ENTRY) for function in self._final_module.functions)


@contextmanager
def linked_whole(codegen: Any, name: str) -> Iterator[None]:
    """Meanwhile, `codegen` compiles the kernel of this name so. Others' code is not affected."""

    def create_library(function_name: str) -> _Library:
        library = _Library(codegen, function_name)
        library.is_kernel = function_name == name
        return library

    def set_env(symbol: str, environment: object) -> None:
        if codegen._engine.is_symbol_defined(symbol):
            type(codegen).set_env(codegen, symbol, environment)

    with global_compiler_lock:
        collecting = gc.isenabled()
        gc.disable()  # The compiler makes millions of objects, and few die before it ends.
        codegen.create_library, codegen.set_env = create_library, set_env
        try:
            yield
        finally:
            del codegen.create_library, codegen.set_env
            if collecting:
                gc.enable()
