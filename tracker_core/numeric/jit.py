"""The one way in which hot loops are compiled and cached."""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import numba
import numpy as np
import platformdirs
from numba import types
from numba.core.caching import FunctionCache
from numba.core.compiler import Compiler
from numba.core.dispatcher import _FunctionCompiler  # type: ignore[attr-defined]
from numba.core.registry import CPUDispatcher
from numba.extending import is_jitted

from tracker_core.numeric.linking import linked_whole

# Sums may be reordered so that they vectorise; infinities and NaNs keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS = {
    "nopython": True,
    "fastmath": _FAST_MATH,
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
    "forceinline": True,  # Numba drops reference counts from loops only within one function.
}
_COMPILER_SOURCE = b"".join(
    Path(__file__).with_name(name).read_bytes() for name in ("jit.py", "linking.py", "simd.py")
)


class _Callee(CPUDispatcher):  # type: ignore[misc]
    """A kernel as other kernels call it."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile the function again for each constant that it is given."""
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)


class _Compiler(_FunctionCompiler):  # type: ignore[misc]
    def compile(self, args: Any, return_type: Any) -> Any:
        context = self.targetdescr.target_context
        context.refresh()  # Numba's runtime needs machine code of its own.
        with linked_whole(context.codegen(), self.py_func.__qualname__):
            return super().compile(args, return_type)


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """A kernel as Python calls it."""

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function, targetoptions=_OPTIONS)
        self._compiler = _Compiler(function, self.targetdescr, _OPTIONS, {}, Compiler)
        self._cache = _MendingCache(function)

    @cached_property
    def _callee(self) -> _Callee:
        return _Callee(self.py_func, targetoptions=_OPTIONS | {"no_cpython_wrapper": True})

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self._callee)


class _MendingCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, compiling again where a power cut has left a file empty or cut short."""

    def load_overload(self, sig: object, target_context: object) -> object:
        try:
            found = super().load_overload(sig, target_context)
        except EOFError, pickle.UnpicklingError:
            with suppress(OSError):
                self.flush()
            return None
        # Two processes that save at once can leave one's index naming the other's code.
        return found if found and found.signature.args == sig else None

    def save_overload(self, sig: object, data: object) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):  # The disk may be full.
            super().save_overload(sig, data)


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compile `function` with Numba at its first call, and keep the machine code on disk.

    Numba freezes callees and global constants into the code, but its cache notices only an edit to
    the kernel's own file. So the cache folder is named after all that the kernel can reach.
    """
    digest = hashlib.sha256(_COMPILER_SOURCE)
    for piece in _compiled_in(sys.modules[function.__module__], set()):
        digest.update(piece)
    users_folder = numba.config.CACHE_DIR
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("keepsight") / "code"
    numba.config.CACHE_DIR = str(Path(root, digest.hexdigest()[:16]))
    try:
        return cast(Function, _Kernel(function))
    finally:
        numba.config.CACHE_DIR = users_folder


def _compiled_in(module: ModuleType, visited: set[str]) -> Iterator[bytes]:
    """The source and constants of `module`, of its kernels' modules and of our modules in it."""
    if module.__name__ in visited:
        return
    visited.add(module.__name__)
    yield Path(str(module.__file__)).read_bytes()
    package = module.__name__.partition(".")[0]
    for name, value in list(vars(module).items()):
        if is_jitted(value):
            yield from _compiled_in(sys.modules[value.py_func.__module__], visited)
        elif isinstance(value, ModuleType):
            # What a package holds depends on the order of imports.
            if value.__name__.startswith(f"{package}.") and not hasattr(value, "__path__"):
                yield from _compiled_in(value, visited)
        elif not name.startswith("__"):
            yield from _constant(value)


def _constant(value: object) -> Iterator[bytes]:
    """The content of `value`, if it is of a kind that Numba freezes into a kernel."""
    if isinstance(value, tuple):
        for item in value:
            yield from _constant(item)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif isinstance(value, int | float | str | np.generic):
        yield f"{value!r},".encode()
    elif isinstance(value, type) and issubclass(value, tuple):
        yield repr(getattr(value, "_fields", ())).encode()
