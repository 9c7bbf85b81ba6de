"""The cache of compiled kernels must follow every edit that changes their code, and no other."""

import ast
import importlib
import re
import sys
from pathlib import Path

import pytest

import tracker_core

SOURCES = {
    "constants": "import numpy as np\nNUMBER = 1\nPAIR = 0, 1\nTABLE = np.full(2000, 1)\n",
    "columns": "INDEX = 1\n",
    "factors": "FACTOR = 1\n",
    "callee": """
from sample.factors import FACTOR
from tracker_core.numeric.jit import kernel

@kernel
def inner():
    return 1 * FACTOR
""",
    "caller": """
from sample import columns
from sample.callee import inner
from sample.constants import NUMBER, PAIR, TABLE
from tracker_core.numeric.jit import kernel

@kernel
def outer():
    return NUMBER * PAIR[1] * TABLE[1000] * columns.INDEX * inner()
""",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports the sample package afresh, with some of its sources replaced."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "sample").mkdir()

    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] == "sample"]:
            del sys.modules[name]

    def load(**sources):
        for name, source in sources.items():
            (tmp_path / "sample" / f"{name}.py").write_text(source)
        importlib.invalidate_caches()
        forget()
        return importlib.import_module("sample.caller").outer

    yield load
    forget()


@pytest.mark.parametrize(
    ("module", "old"),
    [
        ("constants", "NUMBER = 1"),
        ("constants", "PAIR = 0, 1"),
        ("constants", "2000, 1"),
        ("columns", "INDEX = 1"),
        ("factors", "FACTOR = 1"),
        ("callee", "return 1"),
    ],
)
def test_an_edit_in_another_file_reaches_a_cached_kernel(load, module, old):
    assert load(**SOURCES)() == 1
    assert load(**{module: SOURCES[module].replace(old, old[:-1] + "2")})() == 2


def test_a_kernel_is_loaded_from_the_cache_after_an_edit_that_does_not_reach_it(load):
    load(**SOURCES)()
    again = load(constants=SOURCES["constants"] + "UNUSED = 3\n")
    assert again() == 1
    assert again.stats.cache_hits and not again.stats.cache_misses


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("kept", [0, 20])
def test_a_cache_that_a_power_cut_damaged_is_made_again(load, tmp_path, files, kept):
    load(**SOURCES)()
    for path in (tmp_path / "cache").rglob(files):
        path.write_bytes(path.read_bytes()[:kept])
    assert load()() == 1
    again = load()
    assert again() == 1
    assert again.stats.cache_hits


LONG_CALLEE = """
import numpy as np
from tracker_core.numeric.jit import kernel

@kernel
def inner():
    values = np.sort(np.sin(np.arange(99.0)))
    return (values * values).sum()
"""


def test_a_kernel_shares_no_compiled_callee_whose_rounding_could_depend_on_the_cache(load):
    outer = load(**SOURCES | {"callee": LONG_CALLEE})
    assert outer() == pytest.approx(49, abs=1)
    [code] = outer.inspect_llvm().values()
    assert "outer" in code
    assert not re.findall(r"(?:call|define) [^@\n]*@_ZN6sample6callee", code)


def test_no_kernel_calls_blas_which_numba_takes_from_scipy():
    kernels = [
        ast.unparse(node)
        for path in Path(tracker_core.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.FunctionDef) and "kernel" in map(ast.unparse, node.decorator_list)
    ]
    assert kernels
    calls = r" @=? |np\.(linalg|dot|vdot|cov|corrcoef|convolve|correlate)\b|\.dot\("
    assert not [source for source in kernels if re.search(calls, source)]
