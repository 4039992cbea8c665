import json
import random
import shlex
from dataclasses import replace

import pandas as pd
import polars as pl
import pytest
import yaml

import rulegen
from rulegen.model.formats import FILE_NAMES
from rulegen.pipeline.training import proving
from tests.support.commands import run
from tests.support.data import FLOWS, ROOT

NEW_FLOWS = ROOT / "examples" / "new_flows.csv"
OVERRIDES = ROOT / "examples" / "overrides.yaml"


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


def test_it_writes_every_file_and_prints_the_outcome(first_run):
    folder, result = first_run
    assert {path.name for path in folder.iterdir()} == set(FILE_NAMES)
    for part in ("IF ", "1,000 held-out rows", "accuracy", "false-positive", "agreement", "Size"):
        assert part in result.stdout
    assert "src_ip" in result.stderr
    summary = summary_of(folder)
    assert summary["held_out"]["accuracy"] > 0.98
    assert (summary["agreement"], summary["proof"]["result"]) == (1, "proved")


def test_the_policy_is_plain_yaml_in_the_documented_shape(trained):
    policy = yaml.safe_load((trained / "rules.yaml").read_text())
    header = [policy[key] for key in ("format", "label", "form", "default")]
    assert header == ["rulegen/2", "label", "standalone", "benign"]
    assert policy["features"]["service"]["type"] == "category"
    assert {tuple(rule) for rule in policy["rules"]} == {("id", "if", "then", "alert")}


@pytest.mark.parametrize("form", ["standalone", "ordered", "paths"])
def test_every_form_gives_the_trees_verdicts_after_a_reload(form, tmp_path):
    result = rulegen.train(FLOWS, form=form)
    result.save(tmp_path)
    expected = list(result.tree.predict(NEW_FLOWS))
    assert len(set(expected)) == 5
    for name in ("", "rules.yaml", "tree.json"):
        assert list(rulegen.load(tmp_path / name).predict(NEW_FLOWS)) == expected


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_a_frame_gives_the_files_rules(read, trained):
    assert rulegen.train(read(FLOWS)).rules.rules == rulegen.load(trained).rules


def test_row_order_and_splitting_into_files_change_nothing(trained, tmp_path):
    header, *lines = FLOWS.read_text().splitlines(keepends=True)
    random.Random(0).shuffle(lines)
    (capture := tmp_path / "capture").mkdir()
    (capture / "b.csv").write_text("".join([header, *lines[:700]]))
    (capture / "a.csv").write_text("".join([header, *lines[700:]]))
    run("train", capture, "-o", tmp_path / "again")
    assert (tmp_path / "again/rules.yaml").read_text() == (trained / "rules.yaml").read_text()


def test_held_out_rows_steer_nothing():
    relabelled = pl.read_csv(NEW_FLOWS).with_columns(pl.col("label").shuffle(seed=0))
    honest, scrambled = (rulegen.train(FLOWS, test=test) for test in (NEW_FLOWS, relabelled))
    assert (
        honest.rules.rules == scrambled.rules.rules == rulegen.train(FLOWS, test_size=0).rules.rules
    )
    assert scrambled.summary["held_out"]["accuracy"] < honest.summary["held_out"]["accuracy"]


def test_the_recorded_command_repeats_a_run_from_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rulegen.train(
        FLOWS,
        benign=["benign", "c2"],
        drop="packets",
        binary=True,
        class_weight={"attack": 2},
        max_depth=4,
        test_size=0.4,
        seed=7,
    ).save("first")
    run(*shlex.split(summary_of(tmp_path / "first")["provenance"]["command"])[1:])
    assert (tmp_path / "repeat/rules.yaml").read_text() == (
        tmp_path / "first/rules.yaml"
    ).read_text()


def test_rules_that_differ_from_the_tree_are_never_written(tmp_path, monkeypatch):
    extract = proving.extract

    def lose_a_rule(*arguments):
        rules = extract(*arguments)
        return replace(rules, rules=rules.rules[1:])

    monkeypatch.setattr(proving, "extract", lose_a_rule)
    assert "nothing was written" in run("train", FLOWS, "-o", tmp_path / "out", status=1).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("options", [["--compact"], ["--max-conditions", 4]])
def test_every_file_says_when_rules_are_an_approximation(options, tmp_path):
    run("train", FLOWS, *options, "-o", tmp_path)
    for name in set(FILE_NAMES) - {"tree.json"}:
        assert "approximat" in (tmp_path / name).read_text(), name
    assert rulegen.load(tmp_path).agreement == summary_of(tmp_path)["agreement"]


def test_class_weights_steer_compact_rules_too():
    def only_verdict(**options):
        return set(rulegen.train(FLOWS, max_conditions=0, **options).rules.predict(NEW_FLOWS))

    assert (only_verdict(), only_verdict(class_weight={"c2": 1000})) == ({"benign"}, {"c2"})


def test_overrides_go_first_and_may_use_a_column_that_training_left_out(trained, tmp_path):
    run("train", FLOWS, "--overrides", OVERRIDES, "-o", tmp_path / "ours")
    ours, plain = rulegen.load(tmp_path / "ours"), rulegen.load(trained)
    assert ours[0].id == "allow-our-scanner"
    assert ours.rules[1:] == plain.rules
    scans = pl.read_csv(FLOWS).filter(label="port_scan", src_ip="10.0.0.10")
    assert (set(ours.predict(scans)), "port_scan" in plain.predict(scans)) == ({"benign"}, True)
    assert "outside the proof" in (tmp_path / "ours/rules.sql").read_text()
    run("verify", tmp_path / "ours")


def test_a_baseline_may_use_columns_that_the_new_run_drops_or_retypes(trained):
    result = rulegen.train(
        FLOWS, baseline=trained, drop=["flows_last_minute", "src_bytes"], categorical="dst_port"
    )
    assert result.summary["baseline"]["outcome"] == "worse"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--test-size", 1], "--test-size must be"),
        (["--max-conditions", -1], "0 or more"),
        (["--compact", "--form", "paths"], "ordered list"),
        (["--compact", "--max-fpr", 0.01], "one or the other"),
        (["--test", NEW_FLOWS, "--split-by", "src_ip"], "Give one"),
        (["--label", "lable"], "Did you mean 'label'"),
        (["--overrides", "absent.yaml"], "no such file"),
    ],
)
def test_a_bad_option_gets_one_sentence(arguments, message, tmp_path):
    result = run("train", FLOWS, *arguments, "-o", tmp_path / "out", status=2)
    assert message in result.stderr
    assert result.stderr.count("\n") == 1


def test_a_misspelt_keyword_is_named():
    with pytest.raises(TypeError, match="maxdepth"):
        rulegen.train(FLOWS, maxdepth=3)
