"""The one way in which hot loops are compiled and cached."""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import cast

import numba
import numpy as np
import platformdirs
from numba.core.caching import FunctionCache
from numba.extending import is_jitted

# Sums may be reordered so that they vectorise; infinities and NaNs keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
# Without `forceinline`, each caller holds its own copy of a callee, optimised and so rounded in its
# own way. The copy that a process met first would serve all, and results would depend on the cache.
_COMPILE = numba.njit(
    fastmath=_FAST_MATH, error_model="numpy", nogil=True, no_cfunc_wrapper=True, forceinline=True
)
_COMPILER_SOURCE = Path(__file__).read_bytes() + Path(__file__).with_name("simd.py").read_bytes()


class _MendingCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, compiling again where a power cut has left a file empty or cut short."""

    def load_overload(self, sig: object, target_context: object) -> object:
        try:
            return super().load_overload(sig, target_context)
        except EOFError, pickle.UnpicklingError:
            with suppress(OSError):
                self.flush()
            return None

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
        compiled = _COMPILE(function)
        compiled._cache = _MendingCache(function)
        return cast(Function, compiled)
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
