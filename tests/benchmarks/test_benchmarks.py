"""The benchmark runs and reports truthfully. Nothing here depends on how long anything takes."""

import math
import os
import subprocess
import sys

import pytest

from benchmarks import markdown, measure
from benchmarks.peers import weka
from tests.support.data import ROOT


@pytest.fixture
def failures(monkeypatch):
    monkeypatch.setattr(measure, "failures", recorded := [])
    return recorded


def run_benchmarks(arguments, cache, **environment):
    return subprocess.run(
        [sys.executable, "-m", "benchmarks", *arguments.split()],
        cwd=ROOT,
        env=os.environ | {"BENCH_CACHE": str(cache)} | environment,
        capture_output=True,
        text=True,
    )


def test_suites_print_tables_and_skip_what_is_absent(tmp_path):
    small = "--table generated-2k --rounds 1"
    suites = f"train {small} --also none fit {small} engines {small} --engine sqlite"
    done = run_benchmarks(
        f"{suites} simplify --leaves 20 parts --table nsl",
        tmp_path,
        RSCRIPT="no-such-program",
        RULEGEN_DATA=str(tmp_path / "no-such-folder"),
    )
    assert done.returncode == 0, done.stderr
    for expected in (
        "cores",
        "| generated-2k | rulegen --compact | ",
        "| generated-2k | C5.0 | skipped: C5.0 needs R",
        "geometric mean | not measured (at least 2x) |",
        "| generated-2k | growing alone | ",
        "| generated-2k | sqlite | portable | ",
        "| ordered | ",
        "| nsl | skipped: ",
    ):
        assert expected in done.stdout


def test_a_failure_is_shown_and_loses_no_other_row(failures):
    rows = markdown.rows_for({"none": 0, "two": 2}, lambda count: [[1 / count]])
    assert list(rows) == [["none", "failed: division by zero"], ["two", 0.5]]
    assert failures == ["none"]


def test_a_process_that_fails_gets_no_time(failures):
    costs = measure.race({"quitter": measure.python("-c", "exit('no luck')")}, rounds=2)
    assert costs["quitter"].excuse == "failed: exit 1: no luck"
    assert math.isnan(costs["quitter"].seconds)
    assert failures == ["quitter"]


def test_the_best_run_counts():
    runs = map(measure.Cost, [3.0, 1.0, 2.0])
    assert measure.race({"work": runs.__next__}, rounds=3)["work"].seconds == 1


def test_peak_memory_is_the_commands_own():
    idle, busy = (measure.python("-c", f"b'x' * {size}")().peak_bytes for size in (1, 10**8))
    assert idle < 50e6 < 100e6 < busy < 150e6


def test_targets_are_judged_before_rounding():
    assert markdown.at_least(2, 2.0) == "2.00x, met (at least 2x)"
    assert markdown.at_least(2, 1.999) == "2.00x, **missed** (at least 2x)"
    assert markdown.at_most(1.5, 1.6) == "1.60x, **missed** (at most 1.50x)"
    assert markdown.at_most(2, math.nan) == "not measured (at most 2x)"


@pytest.mark.parametrize(
    ("model", "conditions"),
    [
        ("a <= 1: benign (5.0)\na > 1\n|   b = x: scan (2.0)\n|   b = y: benign (1.0)", 5),
        ("(a >= 1) and (b = x) => label=scan (2.0/0.0)\n => label=benign (6.0/0.0)", 2),
    ],
)
def test_wekas_conditions_are_counted(model, conditions):
    scores = "Correctly Classified Instances  3  75 %\nIncorrectly Classified Instances  1  25 %"
    assert weka.quality(f"{model}\n\n{scores}") == (0.75, conditions)
