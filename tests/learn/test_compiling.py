import os
import subprocess
import sys

import pytest

KERNEL = """
import logging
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
    (tmp_path / "main.py").write_text(KERNEL)

    def run(answer, user_cache):
        (tmp_path / "parts.py").write_text(HELPER.format(answer))
        environment = {**os.environ, "XDG_CACHE_HOME": str(user_cache)}
        environment.pop("NUMBA_CACHE_DIR", None)
        command = [sys.executable, "-B", tmp_path / "main.py"]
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
