"""Small tables and options that are odd, but that someone will have."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import rulegen
from rulegen.model.formats import FILE_NAMES
from rulegen.progress import log
from tests.support.commands import run
from tests.support.tables import as_text, flow_rows, save


@pytest.mark.parametrize("usual", ["Infinity", "-inf"])
def test_a_column_that_is_mostly_infinite(usual, tmp_path):
    rows = [[usual, "normal"], [5, "attack"]] * 6
    data = save(tmp_path, as_text(rows, ["rate", "label"]))
    run("train", data, "-o", tmp_path / "out")
    run("verify", tmp_path / "out", "--data", data)
    records = [{"rate": usual}, {"rate": None}, {"rate": 5}]
    assert list(rulegen.load(tmp_path / "out").predict(records)) == ["normal", "normal", "attack"]


def test_options_from_numpy_and_columns_named_by_numbers(tmp_path):
    frame = pd.DataFrame([[0, 10, 1], [1, 20, 1]] * 6)
    rulegen.train(frame, label=0, weight=2, max_depth=np.int64(3)).save(tmp_path)
    policy = rulegen.load(tmp_path)
    assert (policy.schema.label, list(policy.predict(frame[:2]))) == ("0", ["0", "1"])
    assert "--max-depth 3" in json.dumps(json.loads((tmp_path / "summary.json").read_text()))


@pytest.mark.parametrize("output", ["out", "."])
def test_retraining_on_a_folder_does_not_read_the_earlier_output(output, tmp_path):
    save(tmp_path, as_text(flow_rows()))
    first, second = (run("train", tmp_path, "-o", tmp_path / output) for _ in range(2))
    assert first.stdout == second.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf8(tmp_path, monkeypatch):
    # A parallel run cannot pass on a captured log that holds such a name.
    monkeypatch.setattr(log, "propagate", False)
    data = save(tmp_path, as_text(flow_rows()), os.fsdecode("数据.csv".encode("gbk")))
    run("train", data, "-o", tmp_path / "out")
    run("evaluate", tmp_path / "out", data, "-o", tmp_path / "later.html")
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["files"]


def test_names_that_the_terminal_cannot_show_are_escaped(tmp_path):
    data = save(tmp_path, as_text([["凹陷", "a"], ["平坦", "b"]], ["脐部", "label"]))
    command = [sys.executable, "-m", "rulegen", "inspect", data]
    shown = subprocess.check_output(command, env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert rb"\u8110\u90e8" in shown


@pytest.mark.parametrize(("names", "cell"), [(["Rate", "rate"], "x"), (["a", "b"], "x\0y")])
def test_what_sql_cannot_say_does_not_cost_the_other_files(names, cell, tmp_path):
    out = tmp_path / "out"
    run("train", save(tmp_path, as_text(flow_rows())), "-o", out)
    rows = [[1, cell, "attack"], [1, "z", "normal"], [1, "w", "normal"]] * 4
    data = save(tmp_path, as_text(rows, [*names, "label"]))
    assert "Wrote no rules.sql" in run("train", data, "-o", out).stderr
    assert {path.name for path in out.iterdir()} == set(FILE_NAMES) - {"rules.sql"}
    run("verify", out, "--data", data)
