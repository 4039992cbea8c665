"""What training says of its own policy: the summary, and the warnings."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from pytest import approx
from sklearn import metrics

import rulegen
from rulegen.findings.scores import Scores
from rulegen.model import Feature, Range, Rule, Tally
from rulegen.pipeline.assessment import notices
from rulegen.render import sentences
from tests.support.conditions import at_most
from tests.support.policies import policy
from tests.support.traffic import flows, relabelled, saved


def warnings_of(table, **options):
    return {w["kind"]: w["message"] for w in rulegen.train(table, **options).summary["warnings"]}


def with_noise(table, share=0.05):
    flipped = np.random.default_rng(1).random(len(table)) < share
    return table.with_columns(label=pl.when(flipped).then(pl.lit("flood")).otherwise("label"))


def test_clean_traffic_gets_no_warning():
    assert warnings_of(flows()) == {}


def test_the_summary_gives_the_held_out_metrics_and_repeats_exactly():
    test = with_noise(flows(seed=1))
    result = rulegen.train(flows(), test=test)
    held_out, verdicts = result.summary["held_out"], result.rules.predict(test)
    assert held_out["accuracy"] == approx(metrics.accuracy_score(test["label"], verdicts))
    assert held_out["macro_f1"] == approx(
        metrics.f1_score(test["label"], verdicts, average="macro")
    )
    assert result.summary["agreement"] == 1
    assert result.summary["sizes"]["conditions"] == result.rules.size
    again = rulegen.train(flows(), test=test).summary
    assert json.dumps(again, allow_nan=False) == json.dumps(result.summary)


def test_with_nothing_held_out_the_figures_are_said_to_be_on_training_rows():
    summary = rulegen.train(flows(), test_size=0).summary
    assert (summary["figures_on"], summary["held_out"]) == ("training", None)
    assert summary["training"]["accuracy"] == 1
    assert [warning["kind"] for warning in summary["warnings"]] == ["nothing-held-out"]


def test_rows_without_a_duplicate_in_training_are_scored_apart():
    fresh = relabelled(flows(100, seed=1), "login", "benign")
    summary = rulegen.train(flows(), test=pl.concat([flows()[:300], fresh])).summary
    wrong = (flows(100, seed=1)["label"] == "login").sum()
    assert summary["held_out_novel"]["rows"] == 100
    assert summary["held_out_novel"]["accuracy"] == approx(1 - wrong / 100)
    assert summary["warnings"][0]["message"].startswith("75.0% of held-out rows have a duplicate")


def test_a_test_file_of_duplicates_alone():
    assert "what the rules remember" in warnings_of(flows(), test=flows())["duplicates"]


def test_a_shortcut_is_warned_of_only_if_the_rules_lean_on_it():
    assert warnings_of(flows().rename({"jitter": "ttl"})) == {}
    message = warnings_of(flows().rename({"rate": "ttl"}))["shortcut"]
    assert "lean on ttl" in message
    assert "recall falls from 100" in message


def test_classes_that_go_unfound():
    assert warnings_of(flows(), max_depth=1)["class-not-found"] == "No rule finds login."
    swapped = relabelled(flows(seed=1), ["flood", "login"], ["login", "worm"])
    found = warnings_of(flows(), test=swapped)
    assert "login" in found["class-missed"]
    assert "worm" in found["unseen-classes"]


@pytest.mark.parametrize(("attackers", "warned"), [(2, True), (40, False)])
def test_attacks_from_few_hosts_are_warned_of_without_an_address(attackers, warned):
    hosts = pl.when(pl.col("label") == "benign").then(200).otherwise(attackers)
    table = flows().with_columns(src_ip=pl.format("10.0.0.{}", pl.int_range(pl.len()) % hosts))
    message = warnings_of(table).get("few-hosts", "")
    assert ("come from 2 hosts" in message) == bool(message) == warned
    assert "10.0.0" not in message


def test_an_alert_on_the_record_with_nothing_in_it():
    rules = rulegen.train(flows()).rules
    jumpy = replace(rules, rules=(Rule((at_most("rate", 1, missing=True),), "flood"),))
    assert [notice.kind for notice in notices.alert_on_empty_record(jumpy)] == ["alert-on-missing"]


def test_a_rule_that_fires_on_background_traffic_is_named():
    background = flows(seed=1).filter(pl.col("label") != "flood")
    result = rulegen.train(flows(), background=background.drop("label"))
    logins = (background["label"] == "login").sum()
    assert result.summary["background"]["alerts"] == logins
    message = result.summary["warnings"][0]["message"]
    assert {rule.verdict for rule in result.rules if rule.id in message} == {"login"}

    quiet = background.filter(pl.col("label") == "benign").drop("label")
    assert warnings_of(flows(), background=quiet) == {}


def test_the_recall_that_a_budget_costs():
    hidden = pl.when(pl.col("jitter") < 0.3).then(pl.lit("benign")).otherwise("label")
    table = flows(6000).with_columns(
        label=pl.when(pl.col("rate") > 80).then(hidden).otherwise("label")
    )
    table = table.drop("jitter")
    free, held = rulegen.train(table).summary, rulegen.train(table, max_fpr=0.01).summary
    assert held["budget"]["recall_without_budget"] == free["held_out"]["recall"]
    cost = free["held_out"]["recall"] - held["held_out"]["recall"]
    assert held["budget"]["recall_cost"] == approx(cost)
    assert cost > 0.2


def test_every_class_that_no_rule_finds_is_named():
    table = flows().with_columns(label=pl.format("kind{}", pl.col("bytes")))
    message = warnings_of(table, max_depth=1)["class-not-found"]
    assert message.count("kind") >= 18


def test_a_rule_that_is_mostly_wrong_and_one_with_little_evidence_are_named():
    later = flows(seed=1).filter(pl.col("service") != "ssh")
    logins = flows(seed=1).filter(label="login")
    test = pl.concat([later, logins[:2], relabelled(logins[2:8], "login", "benign")])
    found = warnings_of(flows(), test=test)
    assert "(login) is wrong on 75% of the rows that it covers (6 of 8)" in found["mostly-wrong"]
    assert "(login) is the only rule for its class, and rests on 8" in found["little-evidence"]


@pytest.mark.parametrize(
    ("name", "marked"),
    [
        *((name, True) for name in ("id.resp_p", "Destination Port", "L4_DST_PORT", "dsport")),
        *((name, False) for name in ("ct_src_dport_ltm", "num_dst_port", "support", "p")),
    ],
)
def test_a_wide_range_of_ports_is_a_likely_shortcut(name, marked):
    ports = Range(feature=name, gt=6000, le=35000, missing=False)
    rules = (Rule((ports,), "scan"), Rule((replace(ports, le=6010),), "c2"))
    scores = Scores(policy([Feature(name, "number", whole=True)], *rules), Tally(0, {}))
    assert [bool(score.port_range) for score in scores.rules.values()] == [marked, False]
    assert [notice.column for notice in notices.port_ranges(scores)] == [name] * marked


def test_the_baseline_is_named_and_said_to_have_seen_these_rows(tmp_path):
    old, new = (saved(flows(seed=seed), tmp_path / f"{seed}.csv") for seed in (0, 1))
    first = rulegen.train(old, output=tmp_path / "first")
    for data, model, seen in (
        (old, tmp_path / "first", True),
        (new, tmp_path / "first/rules.yaml", False),
        (old, first.rules, None),
    ):
        review = rulegen.train(data, baseline=model).review
        assert review.summary()["baseline"]["trained_on_these_rows"] is seen
        assert first.rules.fingerprint in sentences.baseline(review.baseline)


def test_an_override_that_lets_attacks_through_is_named(tmp_path):
    allow = tmp_path / "allow.yaml"
    allow.write_text("rules: [{id: dns, if: [{feature: service, in: [dns]}], then: benign}]")
    passed = len(flows().filter(service="dns", label="flood"))
    message = warnings_of(flows(), overrides=allow)["override-passes-attacks"]
    assert f"dns (benign) lets {passed} labelled attacks through" in message
    assert rulegen.train(flows(), overrides=allow, max_fpr=0.02).review.budget.recall_cost == 0
