"""Starting numba, Polars or scikit-learn takes longer than most commands do."""

import subprocess
import sys

import pytest

from tests.support.data import FLOWS

NEVER = {"sklearn", "pandas", "matplotlib", "pyspark"}


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numba", "polars", "numpy", "jinja2"}),
        (["export", ".", "--format", "sql"], {"numba", "polars"}),
        (["verify", "."], {"numba", "polars"}),
        (["diff", "rules.yaml", "tree.json"], {"numba", "polars"}),
        (["apply", ".", FLOWS], {"numba"}),
        (["explain", ".", FLOWS, "--limit", "1"], {"numba"}),
        (["alerts", ".", FLOWS], {"numba"}),
        (["evaluate", ".", FLOWS], {"numba"}),
        (["train", FLOWS, "-o", "."], set()),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_command_loads_only_what_it_needs(arguments, unwanted, trained):
    command = [sys.executable, "-X", "importtime", "-m", "rulegen", *arguments]
    log = subprocess.run(command, cwd=trained, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "click" in loaded
    assert not loaded & (unwanted | NEVER)
