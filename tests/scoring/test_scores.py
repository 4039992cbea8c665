import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binomtest
from sklearn import metrics

from rulegen.findings.captures import Evidence
from rulegen.findings.production import Production
from rulegen.findings.scores import Rate, Scores
from rulegen.model import Dataset
from rulegen.render import sentences
from rulegen.scoring import tally
from rulegen.scoring.trees import agreement, tree_scores
from tests.support.models import SCHEMA, random_rules, random_tree
from tests.support.traffic import labelled_records


def assert_equal_to_scikit_learns(scores, labels, verdicts):
    assert scores.accuracy.share == approx(metrics.accuracy_score(labels, verdicts))
    assert scores.macro_f1 == approx(metrics.f1_score(labels, verdicts, average="macro"))
    each_class = [
        (score.precision.share, score.recall.share, score.f1, score.recall.total)
        for score in scores.classes.values()
    ]
    expected = metrics.precision_recall_fscore_support(labels, verdicts, zero_division=0)
    assert np.array(each_class) == approx(np.column_stack(expected))

    attacks, alerts = np.array(labels) != "normal", np.array(verdicts) != "normal"
    assert scores.recall.share == approx(metrics.recall_score(attacks, alerts))
    precision = metrics.precision_score(attacks, alerts, zero_division=0)
    assert scores.alert_precision.share == approx(precision)
    rates = metrics.confusion_matrix(attacks, alerts, normalize="true")
    assert scores.false_positive_rate.share == approx(rates[0, 1])


@pytest.mark.parametrize("seed", range(20))
def test_a_policys_metrics_equal_scikit_learns(seed):
    default = ("normal", "scan")[seed % 2]
    rules = replace(random_rules(seed), schema=replace(SCHEMA, default=default))
    records, labels, rows, ranked = labelled_records(seed)
    verdicts = list(map(rules.verdict, records))
    assert_equal_to_scikit_learns(Scores(rules, tally(rules, rows, ranked)), labels, verdicts)
    unlabelled = Scores(rules, tally(rules, rows))
    assert unlabelled.alert_rate.hits == len(verdicts) - verdicts.count("normal")


@pytest.mark.parametrize("seed", range(10))
def test_a_trees_metrics_and_agreement(seed):
    tree, rules = random_tree(seed), random_rules(seed)
    records, labels, rows, ranked = labelled_records(seed)
    scores = tree_scores(tree, Dataset(SCHEMA, rows, ranked))
    assert_equal_to_scikit_learns(scores, labels, list(map(tree.verdict, records)))
    same = sum(tree.verdict(record) == rules.verdict(record) for record in records)
    assert agreement(rules, tree, rows) == Rate(same, len(records))


@pytest.mark.parametrize(("hits", "total"), [(0, 1), (1, 1), (3, 10), (0, 500), (99_999, 100_000)])
def test_the_interval_is_wilsons(hits, total):
    expected = binomtest(hits, total).proportion_ci(method="wilson")
    assert (Rate(hits, total).low, Rate(hits, total).high) == approx(tuple(expected))


def test_what_cannot_be_measured_is_null():
    rules = replace(random_rules(5), schema=replace(SCHEMA, benign=None))
    _, _, rows, labels = labelled_records(5)
    no_benign = Scores(rules, tally(rules, rows, labels)).summary()
    assert no_benign["accuracy"] > 0
    assert no_benign["false_positive_rate"] is no_benign["recall"] is None
    assert {rule["false_positives"] for rule in no_benign["rules"]} == {None}

    no_rows = Scores(rules, tally(rules, rows.take(slice(0)))).summary()
    assert json.loads(json.dumps(no_rows, allow_nan=False))["accuracy"] is None


def test_a_million_flows_at_a_base_rate():
    production = Production(0.001, 0.9, Evidence("new", Rate(1, 100)))
    assert (production.true_alerts, production.false_alerts) == approx((900, 9990))
    assert production.precision == approx(900 / 10_890)


def test_no_false_positive_seen_does_not_promise_none():
    production = Production(0.001, 1, Evidence("new", Rate(0, 1000)))
    assert production.false_alerts == 0
    assert production.most_false_alerts == approx(3823, abs=1)
    assert "precision is between 20.73% and 100%" in sentences.production(production)
