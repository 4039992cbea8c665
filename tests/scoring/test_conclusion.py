"""An evaluation says whether to keep, tune or retrain a policy, and why."""

import json
import shlex
from collections import Counter
from dataclasses import replace

import polars as pl
import pytest

import rulegen
from rulegen.findings.scores import Scores
from rulegen.scoring import tally
from rulegen.scoring.misses import MissCounts
from rulegen.scoring.nearest import nearest_rules
from tests.support.commands import run
from tests.support.models import random_rules
from tests.support.traffic import flows, labelled_records, relabelled, saved

LATER = flows(seed=1)
LOGINS = LATER.filter(label="login")
MOVED = pl.concat([LATER, LOGINS.with_columns(service=pl.lit("http"))])
"""The old logins go on, and as many again come by another service."""
BACKUPS = pl.concat([LATER, relabelled(LATER.filter(label="flood")[:40], "flood", "benign")])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    rulegen.train(saved(flows(), folder / "old.csv"), output=folder / "out", max_depth=6)
    return folder / "out"


def declines(found):
    return [(decline.change, decline.label) for decline in found.drift.declines]


def test_a_new_attack_beside_the_old_one_is_a_warning_though_no_rule_drifts(model, tmp_path):
    data = saved(MOVED, tmp_path / "new.csv")
    printed = run("evaluate", model, data, "--fail-on-drift", status=1)
    assert "Recall of login fell from 100% to 50.00%" in printed.stderr
    assert "RETRAIN" in printed.stdout
    summary = json.loads(run("evaluate", model, data, "--json").stdout)
    assert summary["drift"] == []
    assert [decline["class"] for decline in summary["declines"]] == [None, "login"]
    assert [warning["kind"] for warning in summary["warnings"]] == ["lost-recall"] * 2
    [miss] = summary["misses"]
    assert (miss["missed"], miss["failing"]) == (len(LOGINS), len(LOGINS))
    assert (miss["condition"]["feature"], miss["example"]["service"]) == ("service", "http")


def test_a_rise_in_false_positives_names_the_rule_behind_it(model):
    found = rulegen.evaluate(model, BACKUPS, fail_on_drift=True)
    assert declines(found) == [("more-false-positives", None)]
    assert not found.passed
    assert (found.scores.culprits[0].rule.verdict, found.scores.culprits[0].false_positives) == (
        "flood",
        40,
    )


def test_a_rise_shows_in_a_labelled_sample_but_not_where_only_flagged_rows_are_labelled(model):
    rest = pl.concat([BACKUPS] * 9).with_columns(label=pl.lit(None, pl.String))
    sampled = rulegen.evaluate(model, pl.concat([BACKUPS, rest]))
    assert declines(sampled) == [("more-false-positives", None)]
    flagged = relabelled(LOGINS[:3], "login", "benign")
    triaged = pl.concat([relabelled(LATER, "benign", None), flagged])
    assert declines(rulegen.evaluate(model, triaged)) == []


@pytest.mark.parametrize(
    ("table", "action", "command"),
    [
        (LATER, "keep", "evaluate"),
        (LATER.filter(pl.col("label") != "login"), "keep", "evaluate"),
        (LATER.filter(label="benign"), "keep", "evaluate"),
        (LATER.drop("label"), "keep", "evaluate"),
        (LATER.filter(label="benign").drop("label"), "keep", "evaluate"),
        (LATER.drop("label").with_columns(service=None), "tune", "apply"),
        (LATER.filter(label="flood").drop("label"), "tune", "apply"),
        (BACKUPS, "tune", "train"),
        (MOVED, "retrain", "train"),
        (
            pl.concat([LATER, relabelled(LATER.filter(label="benign")[:9], "benign", "worm")]),
            "retrain",
            "train",
        ),
    ],
)
def test_the_conclusion_and_a_command_that_runs(
    model, tmp_path, monkeypatch, table, action, command
):
    monkeypatch.chdir(tmp_path)
    found = rulegen.evaluate(model, saved(table, tmp_path / "new rows.csv"))
    _, *arguments = shlex.split(found.conclusion.command)
    assert (found.conclusion.action, arguments[0]) == (action, command)
    assert found.conclusion.measured == ("label" in table.columns or action != "keep")
    run(*("new rows.csv" if word == "LATER_DATA" else word for word in arguments))
    if command == "train":
        assert {str(model.parent / "old.csv"), "--max-depth"} <= set(arguments)


def test_with_nothing_to_compare_with_a_policy_that_misses_most_attacks_is_not_kept(model):
    uncounted = replace(rulegen.load(model), training=None, held_out=None)
    slow = LATER.with_columns(rate=0, service=pl.lit("dns"))
    assert rulegen.evaluate(uncounted, slow).conclusion.action == "retrain"
    assert rulegen.evaluate(uncounted, BACKUPS).conclusion.action == "tune"


@pytest.mark.parametrize("seed", range(15))
def test_misses_are_those_of_one_record_at_a_time(seed):
    rules = random_rules(seed)
    records, labels, rows, ranked = labelled_records(seed)
    flagging = [rule for rule in rules.rules if rule.verdict != "normal"]
    expected = Counter()
    for row, (record, label) in enumerate(zip(records, labels, strict=True)):
        own = [rule for rule in flagging if rule.verdict == label] or flagging
        if own and label != "normal" and rules.verdict(record) == "normal":
            failed = [[c for c in r.conditions if not c.holds(record[c.feature])] for r in own]
            nearest = failed[nearest_rules(own, rows.take([row]))[0]]
            assert len(nearest) == min(map(len, failed))
            expected.update((label, condition) for condition in nearest)
    counts = MissCounts()
    for half in (slice(90), slice(90, None)):
        counts.see(rules, rows.take(half), ranked.take(half))
    assert counts.rows == expected
    for miss in counts.commonest(Scores(rules, tally(rules, rows, ranked))):
        assert not miss.condition.holds(miss.example[miss.condition.feature])
