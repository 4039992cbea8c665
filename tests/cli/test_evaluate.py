import hashlib
import json
import shlex
from dataclasses import replace

import polars as pl
import pytest
from pytest import approx
from sklearn import metrics

import rulegen
from rulegen.pipeline.evaluate import evaluate
from tests.support.commands import run
from tests.support.conditions import one_of
from tests.support.traffic import flows, relabelled, saved

LATER = flows(seed=1)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    rulegen.train(flows()).save(folder)
    return folder


@pytest.fixture
def evaluated(model, tmp_path):
    def run_on(table, *options, status=0, model=model):
        return run("evaluate", model, saved(table, tmp_path / "new.csv"), *options, status=status)

    return run_on


@pytest.fixture
def summary_of(evaluated):
    return lambda table, *options, **how: json.loads(
        evaluated(table, "--json", *options, **how).stdout
    )


@pytest.fixture
def edited(model, tmp_path):
    path = tmp_path / "edited.yaml"
    path.write_text((model / "rules.yaml").read_text().replace("le: 190", "le: 150"))
    return path


def changes(model, summary):
    verdict = {rule.id: rule.verdict for rule in rulegen.load(model)}
    return {(verdict[change["rule"]], change["change"]) for change in summary["drift"]}


def test_like_traffic_shows_no_drift(summary_of):
    summary = summary_of(LATER, "--min-recall", 0.95, "--max-fpr", 0.01, "--fail-on-drift")
    assert summary["passed"]
    assert summary["drift"] == summary["warnings"] == []
    assert summary["before"]["on"] == "held-out"
    assert summary["conclusion"]["action"] == "keep"


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (LATER.filter(pl.col("label") != "login"), ("login", "stopped-firing")),
        (
            pl.concat([LATER.filter(pl.col("label") != "login"), LATER[:30]]),
            ("login", "fires-less"),
        ),
        (pl.concat([LATER, *[LATER.filter(label="flood")] * 12]), ("flood", "fires-more")),
        (relabelled(LATER, "login", "benign"), ("login", "lost-precision")),
    ],
)
def test_the_rule_that_drifted_is_named(model, evaluated, summary_of, table, expected):
    summary = summary_of(table)
    assert changes(model, summary) == {expected}
    printed = evaluated(table, "--fail-on-drift", status=1)
    assert summary["drift"][0]["rule"] in printed.stdout
    assert summary["drift"][0]["rule"] in printed.stderr


def test_a_few_rows_are_no_evidence_of_drift(summary_of):
    assert summary_of(LATER.filter(label="benign")[:5])["drift"] == []


def test_limits_are_met_at_equality_and_fail_beyond_it(evaluated):
    table = pl.concat([LATER.filter(label="flood")[:4], LATER.filter(label="benign")[:4]])
    table = table.with_columns(label=pl.Series(["flood"] * 3 + ["benign"] * 4 + ["worm"]))
    evaluated(table, "--min-recall", 0.75, "--max-fpr", 0.25)
    assert "3 of 4" in evaluated(table, "--min-recall", 0.76, status=1).stdout
    assert "--max-fpr" in evaluated(table, "--max-fpr", 0.24, status=1).stderr


def test_unseen_classes_are_counted_and_any_alert_on_them_is_recall(model, summary_of):
    table = relabelled(LATER, "flood", "worm")
    summary = summary_of(table, "--min-recall", 0.99)
    assert summary["unseen_classes"] == {"worm": len(LATER.filter(label="flood"))}
    verdicts = rulegen.load(model).predict(table)
    assert summary["accuracy"] == approx(metrics.accuracy_score(table["label"], verdicts))


@pytest.mark.parametrize("unlabelled", [LATER.drop("label"), LATER.with_columns(label=None)])
def test_without_labels_it_reports_firing_and_what_is_new(summary_of, unlabelled):
    row = pl.int_range(pl.len())
    summary = summary_of(
        unlabelled.with_columns(
            service=pl.when(row < 7).then(pl.lit("quic")).otherwise("service"),
            bytes=pl.when(row >= 3).then("bytes"),
        )
    )
    assert summary["accuracy"] is None
    assert all(rule["firing_rate"] > 0.1 for rule in summary["rules"])
    assert summary["unseen_categories"] == {"service": {"rows": 7, "values": ["quic"]}}
    assert summary["new_missing"] == {"bytes": {"rows": 3, "before": 0, "now": 3 / len(LATER)}}


def test_the_labels_may_be_in_another_column(evaluated, summary_of):
    table = LATER.rename({"label": "triage"})
    assert summary_of(table, "--label", "triage")["accuracy"] == 1
    assert "triage" in evaluated(table, "--label", "triag", status=2).stderr


def test_labelling_only_the_alerts_does_not_look_like_drift(summary_of):
    summary = summary_of(relabelled(LATER, ["benign", "login"], [None, None]))
    assert summary["rows"] == len(LATER.filter(label="flood"))
    assert summary["drift"] == []
    assert [warning["kind"] for warning in summary["warnings"]] == ["unlabelled"]


def test_an_edited_policy_needs_reference_rows_to_show_drift(model, edited, summary_of, tmp_path):
    table = LATER.filter(pl.col("label") != "login")
    alone = summary_of(table, model=edited)
    assert (alone["standing"], alone["before"], alone["drift"]) == ("edited", None, [])
    assert "--reference" in alone["warnings"][0]["message"]
    reference = saved(flows(), tmp_path / "old.csv")
    compared = summary_of(table, "--reference", reference, model=edited)
    assert changes(model, compared) == {("login", "stopped-firing")}


def test_a_tree_several_files_a_pipe_and_a_frame_give_the_same_figures(model, tmp_path):
    table = relabelled(LATER, "login", "worm")
    expected = evaluate(model, table).scores.tally
    halves = [saved(table[:700], tmp_path / "a.csv"), saved(table[700:], tmp_path / "b.csv")]
    assert evaluate(model, halves).scores.tally == expected
    assert evaluate(model / "tree.json", halves).scores.tally.confusion == expected.confusion
    piped = run("evaluate", model, "-", "--json", stdin=table.write_csv()).stdout
    assert json.loads(piped)["confusion"] == expected.confusion


def test_the_recorded_command_repeats_the_run(summary_of, tmp_path):
    summary = summary_of(LATER, "--max-fpr", 0, "--where", "service!=dns", "--base-rate", 0.01)
    _, *arguments = shlex.split(summary["provenance"]["command"])
    assert json.loads(run(*arguments, "--json").stdout) == summary
    digest = hashlib.sha256((tmp_path / "new.csv").read_bytes()).hexdigest()
    assert summary["provenance"]["inputs"][0]["sha256"] == digest


@pytest.mark.parametrize(
    ("name", "written"), [("week.html", "week.html"), ("week", "week/report.html")]
)
def test_the_report_is_written_even_if_a_check_fails(evaluated, tmp_path, name, written):
    table = relabelled(LATER, "login", "benign")
    evaluated(table, "--max-fpr", 0.01, "-o", tmp_path / name, status=1)
    assert "lost precision" in (tmp_path / written).read_text()


def test_the_training_report_is_never_overwritten(model, evaluated):
    signed = (model / "report.html").read_bytes()
    assert "evaluation.html" in evaluated(LATER, "-o", model, status=2).stderr
    assert (model / "report.html").read_bytes() == signed


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (LATER, ("--min-recall", 95), "from 0 to 1"),
        (LATER, ("--max-fpr", "nan"), "from 0 to 1"),
        (LATER, ("--base-rate", 0), "--base-rate"),
        (LATER.drop("label"), ("--min-recall", 0.9), "label"),
        (LATER.filter(label="benign"), ("--min-recall", 0.9), "no row is labelled as an attack"),
        (LATER.filter(label="flood"), ("--max-fpr", 0.1), "no row is labelled 'benign'"),
        (LATER.rename({"rate": "rates"}), (), "rates"),
        (LATER, ("--label", "jitter"), "classes"),
        (LATER[:0], (), "no rows"),
    ],
)
def test_what_cannot_be_checked_is_refused(evaluated, table, options, words):
    assert words in evaluated(table, *options, status=2).stderr


def test_limits_ask_for_a_benign_class():
    table = relabelled(flows(), "benign", "web")
    with pytest.raises(rulegen.InputError, match="--benign"):
        evaluate(rulegen.train(table).rules, table, max_fpr=0.1)


def test_failing_on_drift_asks_for_something_to_compare_with(evaluated, edited):
    assert "--reference" in evaluated(LATER, "--fail-on-drift", model=edited, status=2).stderr


def test_overrides_are_tried_against_the_signed_figures(evaluated, summary_of, tmp_path):
    allow = tmp_path / "allow.yaml"
    allow.write_text("rules: [{id: dns, if: [{feature: service, in: [dns]}], then: benign}]")
    summary = summary_of(LATER, "--overrides", allow)
    passed = len(LATER.filter(service="dns", label="flood"))
    assert summary["rules"][0]["attacks_let_through"] == passed
    assert summary["warnings"][0]["message"] == (
        f"The override dns (benign) lets {passed} labelled attacks through."
    )
    assert summary["conclusion"]["action"] == "tune"
    assert "dns (benign)" in summary["conclusion"]["reason"]
    evaluated(LATER, "--overrides", allow, "--fail-on-drift", status=1)


def test_labels_may_come_from_the_arguments_or_from_a_file(model, summary_of, tmp_path):
    expected = summary_of(LATER)["confusion"]
    captures = [
        f"{label}={saved(rows.drop('label'), tmp_path / f'{label}.csv')}"
        for (label,), rows in LATER.group_by("label")
    ]
    assert json.loads(run("evaluate", model, *captures, "--json").stdout)["confusion"] == expected
    labels = tmp_path / "labels.yaml"
    labels.write_text(
        "default: benign\nrules:\n- {if: [{feature: rate, gt: 80}], then: flood}\n"
        "- {if: [{feature: service, in: [ssh]}, {feature: bytes, lt: 200}], then: login}\n"
        "- {id: stale, if: [{feature: service, in: [ftp]}], then: login}"
    )
    summary = summary_of(LATER.drop("label"), "--labels", labels, "--min-recall", 1)
    assert summary["confusion"] == expected
    assert "stale" in summary["warnings"][-1]["message"]


def test_a_placeholder_is_no_label(summary_of):
    summary = summary_of(LATER.with_columns(label=pl.lit("No Label")))
    assert (summary["labelled"], summary["unseen_classes"]) == (False, {})


def test_every_background_and_test_file_counts(tmp_path):
    files = [saved(flows(size, seed=size), tmp_path / f"{size}.csv") for size in (100, 300)]
    options = [word for file in files for word in ("--test", file, "--background", file)]
    run("train", saved(flows(), tmp_path / "old.csv"), *options, "-o", tmp_path / "out")
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["held_out"]["rows"] == summary["background"]["rows"] == 400


def test_rows_that_the_policy_excludes_are_in_no_figure_but_its_attacks_are_named(model):
    stored = rulegen.load(model)
    where = (one_of("service", "dns", negated=True),)
    found = evaluate(replace(stored, schema=replace(stored.schema, where=where)), LATER)
    excluded = LATER.filter(service="dns")
    assert (found.excluded, found.scores.rows) == (len(excluded), len(LATER) - len(excluded))
    message = {notice.kind: notice.message for notice in found.notices}["excluded-attacks"]
    assert f"{len(excluded.filter(label='flood'))} labelled attacks" in message
