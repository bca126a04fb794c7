import importlib.util
import subprocess
import sys

import numba
import pytest
from numba.core import caching

SOURCE = """
from allennlp_multisource.kernels.compiled import compiled

@compiled
def add(first, second):
    return first + second

@compiled
def double(number):
    return add(number, number)
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "kernel.py").write_text(SOURCE)

    def load_kernel():
        specification = importlib.util.spec_from_file_location("kernel", tmp_path / "kernel.py")
        module = importlib.util.module_from_spec(specification)
        monkeypatch.setitem(sys.modules, "kernel", module)
        specification.loader.exec_module(module)
        assert module.double(21) == 42
        return sum(module.double.stats.cache_hits.values())

    return load_kernel


def test_the_compile_is_cached(load):
    assert [load(), load()] == [0, 1]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_rebuilt(load, tmp_path, suffix):
    load()
    (file,) = tmp_path.rglob(f"*double*.{suffix}")
    file.write_bytes(file.read_bytes()[:60])
    assert [load(), load()] == [0, 1]


def test_nothing_needs_to_be_writable(load, monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert [load(), load()] == [0, 0]


def test_numba_is_not_imported_until_a_kernel_runs():
    script = """
import sys
from allennlp_multisource import api
api.aggregate([{"text": "Fine", "annotations": {"kim": "good", "lee": "bad"}}], "dawid_skene")
assert "numba" not in sys.modules"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
