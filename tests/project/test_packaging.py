"""An installed copy must carry its templates, and work outside the checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.data import FLOWS, ROOT


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel_built_from_the_sdist(folder):
    python("-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not shutil.which("git") or not (ROOT / ".git").exists():
        pytest.skip("this needs git and a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel_built_from_the_sdist, git_url])
def test_an_installed_copy_trains(source, tmp_path):
    site = tmp_path / "site"
    install = ["-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", site]
    python(*install, source(tmp_path))
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert python("-c", "import rulegen; print(rulegen.__file__)", **outside).startswith(str(site))
    assert "accuracy" in python("-m", "rulegen", "train", FLOWS, "-o", "out", **outside)
