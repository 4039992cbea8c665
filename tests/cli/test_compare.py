import json
import os
import shlex
import subprocess
import sys
from dataclasses import replace
from itertools import product
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.learn import crossvalidation, job
from rulegen.learn.data.folds import make_folds
from rulegen.learn.options import ALGORITHMS, CRITERIA, PRUNING_METHODS
from rulegen.pipeline.training.grid import read_grid
from rulegen.table import read_training
from tests.support.commands import run
from tests.support.data import FLOWS, ROOT

WEATHER = ROOT / "examples" / "textbook" / "weather_numeric.csv"
DEPTHS = ("--grid", "max-depth=1..4", "--grid", "criterion=gini,entropy")


def found(*arguments, **how):
    return json.loads(run("compare", *arguments, "--json", **how).stdout)


def column(summary, *names):
    return [tuple(result[name] for name in names) for result in summary["results"]]


def test_the_table_has_every_algorithm_criterion_and_pruning_method():
    lines = run("compare", WEATHER, "--folds", 3).stdout.splitlines()
    assert " ".join(lines[0].split()) == (
        "algorithm criterion prune training cross-validated ± depth leaves rules conditions items "
        "seconds"
    )
    expected = list(product(ALGORITHMS, CRITERIA, PRUNING_METHODS))
    assert [tuple(line.split()[:3]) for line in lines[1 : len(expected) + 1]] == expected
    assert sum(line.endswith(" best") for line in lines) == 1
    assert lines[-1].startswith("rulegen train ")


def test_an_option_that_is_given_holds_in_every_row():
    summary = found(WEATHER, "--algorithm", "cart", "--ccp-alpha", 0.01, "--max-depth", 2)
    assert column(summary, "algorithm", "criterion", "prune") == [
        ("cart", c, "ccp") for c in CRITERIA
    ]
    assert max(column(summary, "depth")) == (2,)


def test_the_command_for_the_best_trains_what_the_table_shows(tmp_path):
    summary = found(FLOWS, *DEPTHS, "--binary", "--seed", 3, "--form", "ordered", "--folds", 4)
    best = summary["best"]
    assert (summary["rows"], summary["folds"], len(summary["results"])) == (4000, 4, 8)
    assert best["cv_accuracy"] == max(column(summary, "cv_accuracy"))[0]
    run(*shlex.split(best["command"])[1:-2], "--test-size", 0, "-o", tmp_path)
    trained = json.loads((tmp_path / "summary.json").read_text())
    assert trained["sizes"] == {name: best[name] for name in trained["sizes"]}
    assert trained["training"]["accuracy"] == pytest.approx(best["training_accuracy"])


def test_noise_is_fitted_but_never_predicted():
    rng = np.random.default_rng(0)
    noise = pl.DataFrame({"x": rng.random(600), "label": rng.choice(["normal", "dos"], 600)})
    (entry,) = rulegen.compare(noise, {"prune": "none"}).entries
    assert entry.training_accuracy == 1
    assert 0.4 < entry.cv_accuracy < 0.6


def test_split_by_exposes_a_feature_that_only_names_the_group():
    site = np.arange(400) % 20
    table = pl.DataFrame({"site": site, "mtu": site * 10, "label": site % 2})
    assert rulegen.compare(table, ["prune=none"]).best.cv_accuracy == 1
    assert rulegen.compare(table, ["prune=none"], split_by="site").best.cv_accuracy < 0.5


def test_several_processes_give_what_one_does(monkeypatch):
    def figures():
        entries = rulegen.compare(FLOWS, algorithm="cart").entries
        return [replace(entry, seconds=0) for entry in entries]

    monkeypatch.setattr("rulegen.numerics.threads.THREADS", 2)
    with monkeypatch.context() as here:
        here.setattr(job, "grow", None)  # so that only another process can grow a tree
        apart = figures()
    monkeypatch.setattr("rulegen.pipeline.compare._MOST_CELLS_APART", 0)
    assert apart == figures()


def test_the_processes_import_nothing_from_the_working_folder(tmp_path):
    (tmp_path / "random.py").write_text("raise SystemExit(1)")
    command = [sys.executable, "-P", "-m", "rulegen", "compare", FLOWS, "--prune", "none"]
    environment = os.environ | {"NUMBA_NUM_THREADS": "2", "PYTHONPATH": str(ROOT)}
    ended = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


def test_a_grid_bins_once_and_grows_once_for_all_depths(monkeypatch):
    calls = []
    for module, name in ((crossvalidation, "prepare"), (job, "grow")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, n=name, f=real: calls.append(n) or f(*a))
    found(FLOWS, *DEPTHS)
    folds, criteria, points = 10, 2, 8
    assert (calls.count("prepare"), calls.count("grow")) == (1, folds * criteria + points)


@pytest.mark.parametrize(
    ("arguments", "prune"),
    [
        (["--grid", "max-depth=2"], "none"),
        (["--grid", "max-depth=2", "--prune", "rep"], "rep"),
        (["--grid", "max-depth=2", "--grid", "ccp-alpha=0.1"], "ccp"),
        (["--grid", "algorithm=c45"], "pessimistic"),
    ],
)
def test_a_limit_on_size_is_tried_in_place_of_pruning(arguments, prune):
    assert column(found(WEATHER, *arguments), "prune") == [(prune,)]


def test_a_false_positive_budget_holds_for_every_point():
    grid = ("--grid", "criterion=gini", "--binary", "--folds", 2)
    free, held = found(FLOWS, *grid)["best"], found(FLOWS, *grid, "--max-fpr", 0.02)["best"]
    assert held["cv_accuracy"] != free["cv_accuracy"]
    assert "--max-fpr 0.02" in held["command"]


def test_a_class_may_have_fewer_rows_than_there_are_folds():
    text = "x,label\n1,normal\n2,normal\n3,normal\n4,normal\n9,dos\n"
    summary = found("-", "--algorithm", "cart", stdin=text)
    assert (summary["folds"], summary["best"]["cv_accuracy"]) == (5, 0.8)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("max-depth=1..3,10,none", {"max_depth": [1, 2, 3, 10, None]}),
        ("max_leaves=10..35:10", {"max_leaves": [10, 20, 30]}),
        ("min-gain=0..0.3:0.1, 1e-5", {"min_gain": [0, 0.1, 0.2, 0.3, 1e-5]}),
        ("max-features=sqrt,0.5,1.0,1", {"max_features": ["sqrt", 0.5, 1.0, 1]}),
        (["prune=none", "prune=rep,none"], {"prune": ["none", "rep"]}),
        ({"max_depth": np.arange(1, 3), "prune": "rep"}, {"max_depth": [1, 2], "prune": ["rep"]}),
    ],
)
def test_grids(given, expected):
    assert read_grid(given) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--grid max-dept=1", "Did you mean 'max-depth'?"),
        ("--grid max-depth", "has no values"),
        ("--grid max-depth=deep", "a whole number"),
        ("--grid max-depth=5..1", "must go upwards"),
        ("--grid max-depth=1..5:0", "must go upwards"),
        ("--grid min-gain=0..0.5", "0..0.1:0.02"),
        ("--grid max-depth=1..99999999999", "the limit is 5,000"),
        ("--grid max-depth=1..100 --grid max-leaves=1..100", "the limit is 5,000"),
        ("--grid criterion=gini,entrpy", "Did you mean 'entropy'?"),
        ("--grid algorithm=1..2", "must be one of"),
        ("--grid max-depth=1..3 --max-depth 2", "both given and in --grid"),
        ("--grid ccp-alpha=0.1 --prune rep", "drop one"),
        ("--folds 1", "2 or more"),
        ("--plot curves.pdf", ".svg"),
    ],
)
def test_mistakes_are_named_before_the_table_is_read(arguments, message):
    assert message in run("compare", "absent.csv", *arguments.split(), status=2).stderr


def test_options_of_train_that_mean_nothing_here_are_refused():
    with pytest.raises(TypeError, match="unexpected keyword"):
        rulegen.compare(WEATHER, compact=True)


@pytest.mark.parametrize(
    ("arguments", "texts"),
    [
        (
            DEPTHS,
            {
                "max-depth",
                "4",
                "criterion=gini cross-validated",
                "criterion=entropy training (dashed)",
            },
        ),
        (("--algorithm", "id3"), {"prune", "rep-strict", "criterion=gini training (dashed)"}),
        (
            ("--algorithm", "id3", "--criterion", "gini", "--prune", "none"),
            {"id3", "training (dashed)"},
        ),
    ],
)
def test_the_plot_names_its_axis_and_curves_and_stands_alone(tmp_path, arguments, texts):
    picture = tmp_path / "new" / "curves.svg"
    run("compare", WEATHER, *arguments, "--folds", 2, "--plot", picture)
    elements = list(ElementTree.parse(picture).iter())
    assert texts <= {element.text for element in elements if element.tag.endswith("text")}
    assert not [element for element in elements if element.tag.endswith("script")]


def test_the_plot_may_be_a_png(tmp_path):
    run("compare", WEATHER, *DEPTHS, "--folds", 2, "--plot", tmp_path / "curves.png")
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_with_no_grid_only_a_small_table_gets_ten_folds():
    one = {"algorithm": "cart", "criterion": "gini", "prune": "none"}
    assert [rulegen.compare(table, **one).folds for table in (WEATHER, FLOWS)] == [10, 3]


def test_classes_may_be_given_by_file(tmp_path):
    for name, first in (("office", 0), ("nmap", 50)):
        (tmp_path / name).write_text("x\n" + "".join(f"{first + x % 7}\n" for x in range(30)))
    found = rulegen.compare([f"benign={tmp_path}/office", f"scan={tmp_path}/nmap"], "max-depth=1")
    assert (found.rows, found.best.cv_accuracy) == (60, 1)


def test_a_fold_is_scored_by_the_rules_that_train_would_give():
    frame = pl.read_csv(FLOWS, infer_schema=False).head(1200)
    folds = make_folds(read_training(frame).dataset, 2, seed=0)
    hits = 0
    for training, scored in folds:
        rules = rulegen.train(frame.filter(training), test_size=0).rules
        hits += (rules.predict(frame.filter(scored)) == frame["label"].to_numpy()[scored]).sum()
    assert rulegen.compare(frame, "prune=auto", folds=2).best.cv_accuracy == hits / len(frame)
