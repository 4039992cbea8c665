"""The worked examples give the textbooks' results."""

import json
import re
import runpy
import sys

import pytest

import rulegen
from tests.support.commands import run
from tests.support.data import FLOWS, ROOT, public_file
from tests.support.learning import outline

EXAMPLES = ROOT / "examples" / "textbook"


@pytest.fixture
def example(monkeypatch, capsys):
    """Run one, and give what it printed and the variables that it left."""

    def run_example(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        left = runpy.run_path(str(EXAMPLES / name))
        return capsys.readouterr().out, left

    return run_example


def test_watermelon(example):
    printed, left = example("watermelon.py")
    assert "entropy 0.998" in printed
    assert "纹理: gain 0.381, gain ratio 0.263" in printed
    scores = dict(re.findall(r"--prune (\S+): (\d)/7", printed))
    assert scores == {"none": "3", "validation": "5", "rep": "5", "rep-strict": "5"}
    by_root = ("根蒂", {"稍蜷": "是", "蜷缩": "否"})
    assert outline(left["result"].tree) == ("脐部", {"凹陷": "是", "平坦": "否", "稍凹": by_root})


def test_inspect_gives_the_gains_of_the_published_watermelon_table():
    arguments = ("inspect", public_file("textbook/watermelon2.0.gbk.csv"), "--encoding", "gbk")
    assert re.search(r"entropy 0\.998(.|\n)*纹理 .* 0\.381 +0\.263 ", run(*arguments).stdout)
    summary = json.loads(run(*arguments, "--json").stdout)
    gains = {column["name"]: column["gain"] for column in summary["columns"]}
    assert (round(summary["entropy"], 3), round(gains["纹理"], 3), gains["好瓜"]) == (
        0.998,
        0.381,
        None,
    )


def test_incomes(example):
    printed, _ = example("incomes.py")
    assert re.findall(r"IF +(.*)\n +THEN (.*)", printed) == [("80 < income <= 97.5", "yes")]


def test_weather(example):
    printed, _ = example("weather.py")
    assert printed.count(".csv: 5 leaves") == 2
    assert len(re.findall(r"outlook is rainy\n\W+windy", printed)) == 2
    assert len(re.findall(r"outlook is sunny\n\W+humidity", printed)) == 2


@pytest.mark.parametrize("kind", ["nominal", "numeric"])
def test_wekas_own_weather_files(kind):
    table = public_file(f"textbook/weather.{kind}.arff")
    tree = rulegen.train(table, algorithm="c45", test_size=0).tree
    root, under = outline(tree)
    assert (tree.leaf_count, root) == (5, "outlook")
    assert (under["sunny"][0], under["rainy"][0]) == ("humidity", "windy")


def test_same_as_sklearn(example):
    printed, _ = example("same_as_sklearn.py")
    assert printed.count(": True") == 2


def test_titanic(example, tmp_path):
    _, left = example("titanic.py", public_file("textbook/titanic_train.csv"), tmp_path / "d.svg")
    curve = left["curve"]
    assert (curve.rows, curve.folds, len(curve.entries)) == (891, 10, 10)
    assert left["default"].cv_accuracy >= 0.79
    assert curve.best.cv_accuracy >= 0.79
    assert "max-depth" in (tmp_path / "d.svg").read_text()


def test_nsl_kdd(example):
    files = (public_file(f"nsl-kdd/{name}.txt") for name in ("KDDTrain+_20Percent", "KDDTest+"))
    _, left = example("nsl_kdd.py", *files)
    assert left["accuracy"] == pytest.approx(left["WEKA_J48"], abs=0.02)


def test_train_shows_the_cost_complexity_path_and_each_alpha_gives_its_tree(tmp_path):
    def path(*options):
        printed = run("train", FLOWS, "-o", tmp_path, *options).stdout
        return re.findall(r"^  ([0-9.]+) +([0-9]+)\b.*?(chosen)?$", printed, re.MULTILINE)

    steps = path("--prune", "ccp")
    assert steps[0][0] == "0"
    assert steps[-1][1] == "1"
    assert sum(bool(chosen) for *_, chosen in steps) == 1
    for alpha, leaves, _ in steps[-4:-1]:
        assert (alpha, leaves, "chosen") in path("--ccp-alpha", alpha)
    assert not path()
