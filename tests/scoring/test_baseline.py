import numpy as np
import pytest
from pytest import approx
from scipy.stats import binomtest

import rulegen
from rulegen.scoring.baseline import paired_test
from tests.support.traffic import flows, relabelled


@pytest.mark.parametrize(
    ("gained", "lost", "outcome"),
    [
        (5, 0, "no measurable difference"),
        (6, 0, "better"),
        (40, 40, "no measurable difference"),
        (3, 17, "worse"),
        (100_900, 100_000, "better"),
    ],
)
def test_the_paired_test_is_mcnemars_exact_one(gained, lost, outcome):
    old, new = np.array([[False, True, True, False], [True, False, True, False]])
    test = paired_test(old, new, rows=np.array([gained, lost, 1000, 7]))
    assert (test.gained, test.lost, test.outcome) == (gained, lost, outcome)
    assert test.p_value == approx(binomtest(gained, gained + lost).pvalue)


def against(old, **options):
    return rulegen.train(flows(), baseline=old.rules, **options).summary


def test_a_policy_that_finds_a_new_attack_is_better():
    old = rulegen.train(relabelled(flows(), "login", "benign"))
    summary = against(old)
    assert summary["baseline"]["outcome"] == "better"
    assert summary["baseline"]["gained"] == summary["held_out"]["classes"]["login"]["rows"]


def test_a_worse_policy_is_warned_of():
    summary = against(rulegen.train(flows()), max_depth=1)
    assert summary["baseline"]["outcome"] == "worse"
    assert "worse-than-baseline" in [warning["kind"] for warning in summary["warnings"]]


@pytest.mark.parametrize(
    ("old_data", "old_options", "options", "question"),
    [
        (flows(), {}, {}, "class"),
        (relabelled(flows(), "benign", "normal"), {}, {}, "class"),
        (flows(), {"binary": True}, {}, "attack"),
        (flows(), {}, {"binary": True}, "attack"),
    ],
)
def test_other_names_for_the_same_verdicts_are_no_gain(old_data, old_options, options, question):
    baseline = against(rulegen.train(old_data, **old_options), **options)["baseline"]
    assert (baseline["question"], baseline["outcome"]) == (question, "no measurable difference")
    assert baseline["old_accuracy"] > 0.99
