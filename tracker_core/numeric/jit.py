"""The one way in which hot loops are compiled and cached."""

import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

import numba
import platformdirs
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., object])

# Sums may be reordered so that they vectorise; infinities and NaNs keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_COMPILE = numba.njit(
    cache=True, fastmath=_FAST_MATH, error_model="numpy", nogil=True, no_cfunc_wrapper=True
)


def kernel(function: Function) -> Function:
    """Compile `function` with Numba at its first call, and keep the machine code on disk.

    Numba's cache does not notice an edit to a callee in another file, so the cache folder is named
    after the source of this module and of the modules whose kernels it imports by name.
    """
    users_folder = numba.config.CACHE_DIR
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("keepsight") / "code"
    numba.config.CACHE_DIR = str(Path(root, _fingerprint(function.__module__)))
    try:
        return cast(Function, _COMPILE(function))
    finally:
        numba.config.CACHE_DIR = users_folder


@cache
def _fingerprint(module_name: str) -> str:
    module = sys.modules[module_name]
    callees = {value.py_func.__module__ for value in vars(module).values() if is_jitted(value)}
    sources = Path(__file__), Path(__file__).with_name("simd.py"), Path(str(module.__file__))
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources))
    for callee in sorted(callees - {module_name}):
        digest.update(_fingerprint(callee).encode())
    return digest.hexdigest()[:16]
