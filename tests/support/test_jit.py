"""The disk cache of compiled kernels: its key, its location and its failure modes."""

import importlib
import os
import subprocess
import sys

import numpy as np
import pytest

from contrafact.support import cache as cache_module

SOURCES = {
    "__init__": "",
    "constants": """
from typing import NamedTuple
import numpy as np

OFFSET = 1
FACTOR = 2
TABLE = np.zeros(2000, np.int64)
UNUSED = 7

class Pair(NamedTuple):
    first: int
    second: int
""",
    "callees": """
from numba import types
from numba.extending import intrinsic
from contrafact.support.jit import compile_kernel, register_callee
from sample_kernels import constants

def make_intrinsic(value):
    @intrinsic
    def get_value(typing_context):
        return types.int64(), lambda context, *_: context.get_constant(types.int64, value)
    return get_value

get_value = make_intrinsic(1000)

def add_hundred(value):
    return value + 100

register_callee(add_hundred, fastmath=False)

@compile_kernel(inline="always")
def scale_value(value):
    return add_hundred(value * constants.FACTOR) + get_value()

@compile_kernel
def negate_value(value):
    return -value
""",
    "caller": """
import numpy as np
from contrafact.support.jit import compile_kernel
from sample_kernels.callees import scale_value
from sample_kernels.constants import OFFSET, TABLE, Pair

@compile_kernel
def compute_total(pair):
    return scale_value(pair.first) + OFFSET + np.sum(TABLE)

def get_result():
    return compute_total(Pair(3, 4)), compute_total.stats.cache_hits.total()
""",
}
TOTAL = 3 * 2 + 100 + 1000 + 1


@pytest.fixture
def package(tmp_path, monkeypatch, cache):
    """Write the package `sample_kernels`, and use an empty kernel cache."""
    directory = tmp_path / "site" / "sample_kernels"
    directory.mkdir(parents=True)
    for name, source in SOURCES.items():
        (directory / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(directory.parent)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    return directory


def run_kernel():
    """Import the package afresh; return the kernel's result and its count of cache hits."""
    try:
        return importlib.import_module("sample_kernels.caller").get_result()
    finally:
        for name in [name for name in sys.modules if name.startswith("sample_kernels")]:
            del sys.modules[name]


def edit_source(path, old, new):
    source = path.read_text()
    assert old in source
    path.write_text(source.replace(old, new))


@pytest.mark.parametrize(
    ("module", "old", "new", "expected"),
    [
        ("callees", "value * constants", "value + constants", TOTAL - 1),
        ("callees", "value + 100", "value + 200", TOTAL + 100),
        ("callees", "make_intrinsic(1000)", "make_intrinsic(2000)", TOTAL + 1000),
        ("callees", "fastmath=False", "fastmath=True", TOTAL),
        ("callees", 'inline="always"', 'inline="never"', TOTAL),
        ("constants", "OFFSET = 1", "OFFSET = 5", TOTAL + 4),
        ("constants", "FACTOR = 2", "FACTOR = 3", TOTAL + 3),
        ("constants", "UNUSED = 7", "TABLE[1000] = 7", TOTAL + 7),
        ("constants", "first: int\n    second", "second: int\n    first", TOTAL + 2),
    ],
)
def test_a_changed_dependency_in_another_file_recompiles(package, module, old, new, expected):
    assert run_kernel() == (TOTAL, 0)
    edit_source(package / f"{module}.py", old, new)
    assert run_kernel() == (expected, 0)


def test_unrelated_changes_keep_the_entry(package):
    assert run_kernel() == (TOTAL, 0)
    edit_source(package / "constants.py", "UNUSED = 7", "UNUSED = 8")
    edit_source(package / "callees.py", "return -value", "return -2 * value")
    edit_source(package / "caller.py", "@compile_kernel", "# A comment.\n@compile_kernel")
    assert run_kernel() == (TOTAL, 1)


def test_another_process_loads_the_entry_and_the_installation_is_not_written(package, cache):
    files = sorted(package.rglob("*"))
    assert run_kernel() == (TOTAL, 0)
    script = "from sample_kernels.caller import get_result; print(*get_result())"
    output = subprocess.check_output([sys.executable, "-Bc", script], cwd=package.parent, text=True)
    assert output.split() == [str(TOTAL), "1"]
    assert sorted(package.rglob("*")) == files
    assert any((cache / "kernels").iterdir())


def test_an_unwritable_cache_compiles_in_memory(package, cache):
    cache.write_text("A file blocks the directory even for root, unlike permissions.")
    assert [run_kernel(), run_kernel()] == [(TOTAL, 0), (TOTAL, 0)]


def test_a_truncated_entry_is_replaced(package, cache):
    run_kernel()
    for path in (cache / "kernels").iterdir():
        os.truncate(path, 100)
    assert [run_kernel(), run_kernel()] == [(TOTAL, 0), (TOTAL, 1)]


def test_numba_cache_dir_overrides_the_cache_directory(package, cache, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "numba"))
    assert run_kernel() == (TOTAL, 0)
    assert not cache.exists()
    monkeypatch.setenv("CONTRAFACT_CACHE", str(tmp_path / "other-cache"))
    assert run_kernel() == (TOTAL, 1)


def test_old_kernels_are_evicted_from_a_full_cache(package, cache, monkeypatch):
    run_kernel()
    assert any((cache / "kernels").iterdir())
    monkeypatch.setattr(cache_module, "LIMIT_BYTES", 1000)
    monkeypatch.setattr(cache_module, "_unchecked", {})
    cache_module.remember(cache_module.model_entry("0" * 32, "key"), np.zeros(10).tobytes())
    assert not any((cache / "kernels").iterdir())
