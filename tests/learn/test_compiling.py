import os
import subprocess
import sys

import pytest

KERNEL = """
import logging
{}
from parts import answer
from rulegen.numerics.kernel import kernel

@kernel
def ask():
    return answer()

logging.basicConfig(level=logging.INFO)
print(ask())
"""
HELPER = """
from rulegen.numerics.kernel import helper

@helper
def answer():
    return {}
"""


@pytest.fixture
def ask(tmp_path):
    """Run a kernel whose helper is in another file; give its answer and whether it compiled."""

    def run(answer, user_cache, setup=""):
        if not (main := tmp_path / "main.py").exists():
            main.write_text(KERNEL.format(setup))
        (tmp_path / "parts.py").write_text(HELPER.format(answer))
        environment = {**os.environ, "XDG_CACHE_HOME": str(user_cache)}
        environment.pop("NUMBA_CACHE_DIR", None)
        command = [sys.executable, "-B", main]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        return int(done.stdout), "Compiling" in done.stderr

    return run


def test_the_cache_serves_until_a_helper_changes_even_in_a_read_only_install(ask, tmp_path):
    (tmp_path / "__pycache__").touch()  # a file in the way stops even the superuser
    runs = [ask(answer, tmp_path / "cache") for answer in (1, 1, 2)]
    assert runs == [(1, True), (1, False), (2, True)]


def test_kernels_run_with_nowhere_to_cache(ask, tmp_path):
    (tmp_path / "__pycache__").touch()
    assert ask(1, tmp_path / "__pycache__") == (1, True)


@pytest.mark.parametrize(("suffix", "kept"), [("nbi", 0), ("nbi", 0.5), ("nbc", 0), ("nbc", 0.5)])
def test_a_cache_file_that_is_cut_off_is_made_again(ask, tmp_path, suffix, kept):
    ask(1, tmp_path)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    os.truncate(file, int(file.stat().st_size * kept))
    assert [ask(1, tmp_path) for _ in range(2)] == [(1, True), (1, False)]


def test_a_numba_without_the_private_parts_still_compiles_and_caches(ask, tmp_path):
    setup = """
from numba.core import caching, cpu
del cpu._options_mixin._nrt
load = caching.Cache._load_overload
del caching.Cache._load_overload
caching.Cache.load_overload = lambda *given: given[2].refresh() or load(*given)
"""
    assert [ask(1, tmp_path, setup) for _ in range(2)] == [(1, True), (1, False)]
