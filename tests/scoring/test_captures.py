"""Figures that do not flatter: captures left out, and the worst evidence there is."""

import json

import polars as pl
import pytest
from pytest import approx

import rulegen
from rulegen.findings.captures import Evidence, worst_evidence
from rulegen.findings.scores import Rate
from tests.support.commands import run
from tests.support.reports import networks
from tests.support.traffic import flows, relabelled, saved


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("networks")
    captures = networks(folder)
    printed = run("train", *captures, "--max-fpr", 0.02, "-o", folder / "out").stdout
    return captures, printed, json.loads((folder / "out" / "summary.json").read_text())


def test_captures_left_out_come_first_with_a_line_each_and_the_worst_named(trained):
    captures, printed, summary = trained
    keys, figures = list(summary), summary["captures_left_out"]
    assert keys.index("captures_left_out") < keys.index("held_out")
    assert list(figures["captures"]) == list(map(str, captures))
    rates = [capture["false_positive_rate"] for capture in figures["captures"].values()]
    assert figures["false_positive_rate"] == approx(sum(rates) / 3)
    assert rates[1] > 0.05 > summary["held_out"]["false_positive_rate"]
    assert figures["worst"]["false_positive_rate"] == str(captures[1])
    first = printed[: printed.index("held-out")]
    assert first.startswith("On captures left out")
    assert all(str(capture) in first for capture in captures)
    assert f"worst {rates[1]:.2%} on" in first


def test_production_and_the_budget_are_set_against_captures_left_out(trained):
    captures, printed, summary = trained
    production, worst = summary["production"], summary["captures_left_out"]["captures"]
    assert (production["false_positive_rate_on"], production["capture"]) == (
        "left-out",
        str(captures[1]),
    )
    assert production["false_positive_rate"] == worst[str(captures[1])]["false_positive_rate"]
    assert "holds only for these captures: on captures left out the rate was" in printed


def test_with_one_capture_nothing_is_known_of_other_networks(tmp_path):
    printed = run("train", saved(flows(), tmp_path / "one.csv"), "-o", tmp_path / "out").stdout
    figures = json.loads((tmp_path / "out" / "summary.json").read_text())["captures_left_out"]
    assert (figures["captures"], figures["recall"]) == ({}, None)
    assert printed.startswith(figures["note"])
    assert figures["note"].startswith("Nothing is known of other networks")


def test_a_rule_keeps_its_worst_capture(tmp_path):
    odd = flows(seed=1)
    wrong = relabelled(odd.filter(label="flood")[:25], "flood", "benign")
    tables = {"a": flows(), "b": pl.concat([odd, wrong]), "c": flows(seed=2)}
    data = [saved(table, tmp_path / f"{name}.csv") for name, table in tables.items()]
    rulegen.train(data, output=tmp_path / "out")
    policy = rulegen.load(tmp_path / "out")
    benign = tables["b"].filter(label="benign").to_dicts()
    assert policy.worst_captures
    for rule in policy:
        worst, flagged = policy.worst_captures.get(rule.id), sum(map(rule.matches, benign))
        assert (worst and (worst.capture, worst.flagged, worst.benign_rows)) == (
            (str(data[1]), flagged, len(benign)) if flagged else None
        )


def test_the_background_is_evidence_too(tmp_path):
    background = flows(seed=1).drop("label")
    result = rulegen.train(flows(), background=background, output=tmp_path)
    production = result.summary["production"]
    assert result.summary["held_out"]["false_positive_rate"] == 0
    assert production["false_positive_rate"] == result.summary["background"]["alert_rate"] > 0.2
    assert rulegen.load(tmp_path).background.rows == len(background)


def test_a_handful_of_rows_is_not_the_worst_evidence():
    few, many = Evidence("capture", Rate(1, 3), "few"), Evidence("held-out", Rate(1, 300))
    assert (worst_evidence([few, many]), worst_evidence([few])) == (many, few)
