"""Small tables and options that are odd, but that someone will have."""

import json

import numpy as np
import pandas as pd
import pytest

import rulegen
from tests.support.commands import run
from tests.support.tables import as_text, save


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
