import json
import shutil

import polars as pl
import pytest

import rulegen
from rulegen.errors import InputError
from tests.support.commands import run
from tests.support.data import FLOWS, ROOT
from tests.support.traffic import flows, relabelled, saved
from tests.support.updating import NEW_FLOWS, false_alarms, read, update, warnings


@pytest.mark.parametrize("options", [{}, {"seed": 5}, {"test_size": 0}, {"prune": "none"}])
def test_with_nothing_new_nothing_changes(old, options):
    before, result = rulegen.load(old), update(FLOWS, old, **options)
    assert (result.rules.rules, result.rules.fingerprint) == (before.rules, before.fingerprint)
    assert result.summary["update"]["fixed"] == result.summary["update"]["broke"] == 0


def test_a_policy_in_memory_knows_its_rows_by_their_counts(old):
    before = rulegen.load(old)
    assert rulegen.train(read(), update=before, prune="none").rules.rules == before.rules


def test_every_false_alarm_is_cleared_by_cutting_out_its_port(old, tmp_path):
    argument, path = false_alarms(tmp_path)
    before, result = rulegen.load(old), update([FLOWS, argument], old)
    assert set(before.predict(path)) == {"c2"}
    assert set(result.rules.predict(path)) == {"benign"}
    assert list(result.rules.predict(NEW_FLOWS)) == list(before.predict(NEW_FLOWS))
    beside = read(path).with_columns(dst_port=pl.Series(["5352", "5354"] * 5))
    assert set(result.rules.predict(beside)) == {"c2"}
    found = result.summary["update"]
    assert (found["fixed"], found["broke"], found["held_out"]["fixed"]) == (10, 0, 0)
    assert found["corrections"] == [{"capture": str(path), "wrong": 10, "still_wrong": 0}]
    (narrowed,), (added,) = found["narrowed"], found["added"]
    assert (narrowed["fixed"], added["split_from"]) == (10, narrowed["id"])
    assert {rule.id for rule in before} < {rule.id for rule in result.rules}


def test_a_second_update_with_the_same_rows_changes_nothing(old, tmp_path):
    data = [FLOWS, NEW_FLOWS, false_alarms(tmp_path)[0]]
    first = update(data, old, output=old).rules
    assert update(data, old, output=old).rules.rules == first.rules


def test_a_correction_beats_the_same_rows_under_another_label(tmp_path):
    table = flows(600).with_columns(port=pl.Series([80, 81, 82] * 200))
    odd = table.filter(label="flood").head(6).with_columns(port=pl.lit(9, pl.Int64))
    data = saved(pl.concat([table, odd]), tmp_path / "all.csv")
    rulegen.train(data, output=tmp_path / "old")
    path = saved(odd.drop("label"), tmp_path / "odd.csv")
    policy = update([data, f"benign={path}"], tmp_path / "old").rules
    assert set(policy.predict(path)) == {"benign"}
    assert set(policy.predict(table.filter(label="flood"))) == {"flood"}


def test_false_alarms_that_no_column_parts_from_many_attacks_are_named(tmp_path):
    table = flows().select(
        "label", "service", rate=pl.col("rate") > 80, bytes=pl.col("bytes") < 200
    )
    rulegen.train(data := saved(table, tmp_path / "all.csv"), output=tmp_path / "old")
    path = saved(table.filter(label="flood").head(2).drop("label"), tmp_path / "two.csv")
    result = update([data, f"benign={path}"], tmp_path / "old")
    assert result.rules.rules == rulegen.load(tmp_path / "old").rules
    assert "2 of the 2 wrong verdicts" in warnings(result)["update-uncorrected"]


def test_a_rule_whose_attacks_the_rows_lack_is_narrowed_and_stays(old, tmp_path):
    data = saved(read().filter(pl.col("label") != "c2"), tmp_path / "quiet.csv")
    argument, path = false_alarms(tmp_path)
    policy, attacks = update([data, argument], old).rules, read().filter(label="c2")
    assert set(policy.predict(path)) == {"benign"}
    assert list(policy.predict(attacks)) == list(rulegen.load(old).predict(attacks))


@pytest.mark.parametrize(
    "options", [{}, {"form": "ordered"}, {"form": "paths"}, {"compact": True}, {"max_fpr": 0.02}]
)
def test_every_form_is_narrowed_and_added_to(options, tmp_path):
    before = rulegen.train(FLOWS, output=tmp_path / "old", **options).rules
    argument, path = false_alarms(tmp_path, "brute_force", dst_port="2222")
    policy = update([FLOWS, NEW_FLOWS, argument], tmp_path / "old", **options).rules
    assert set(policy.predict(path)) == {"benign"}
    moved = read(NEW_FLOWS).filter(label="c2")
    assert (
        (before.predict(moved) == "c2").mean() < 0.3 < 0.7 < (policy.predict(moved) == "c2").mean()
    )
    assert {rule.id for rule in before} <= {rule.id for rule in policy}


@pytest.mark.parametrize("form", ["standalone", "ordered"])
def test_a_new_class_takes_its_rows_from_the_rule_that_had_them(form, tmp_path):
    before = rulegen.train(flows(), form=form, output=tmp_path / "old").rules
    is_new = (pl.col("label") == "flood") & (pl.col("service") == "dns") | (pl.col("rate") < 5)
    later, test = (
        flows(seed=seed).with_columns(label=pl.when(is_new).then(pl.lit("worm")).otherwise("label"))
        for seed in (1, 2)
    )
    policy = update(later, tmp_path / "old").rules
    assert (policy.predict(test) == test["label"].to_numpy()).mean() > 0.99
    assert {rule.id for rule in before} < {rule.id for rule in policy}
    assert policy.form == form


def test_a_few_missed_attacks_get_a_rule(old, tmp_path):
    missed = read(NEW_FLOWS).filter(label="c2", service="ssl").head(12).drop("label")
    policy = update([FLOWS, f"c2={saved(missed, tmp_path / 'missed.csv')}"], old).rules
    assert (policy.predict(missed) == "c2").mean() > 0.8


def test_it_says_when_starting_afresh_is_better(tmp_path):
    rulegen.train(relabelled(flows(), "login", "benign"), output=tmp_path / "old")
    data = saved(flows(seed=1), tmp_path / "later.csv")
    options = ["--update", tmp_path / "old"]
    assert "afresh" not in run("train", data, *options, "-o", tmp_path / "free").stdout
    (tmp_path / "old" / "rules.yaml").write_text(
        (tmp_path / "old" / "rules.yaml").read_text().replace("gt: 80.5", "gt: 95")
    )
    printed = run("train", data, *options, "-o", tmp_path / "new").stdout
    assert "Starting afresh would be measurably better" in printed


def test_a_limit_on_conditions_holds(old, tmp_path):
    data, size = [FLOWS, NEW_FLOWS, false_alarms(tmp_path)[0]], rulegen.load(old).learned().size
    free, limited = (update(data, old, max_conditions=n).rules.learned() for n in (99, size + 2))
    assert limited.size <= size + 2 < free.size


def test_the_terminal_the_summary_and_the_report_say_what_changed(old, tmp_path):
    data = [FLOWS, NEW_FLOWS, false_alarms(tmp_path)[0]]
    printed = run("train", *data, "--update", old, "-o", tmp_path / "new").stdout
    summary = json.loads((tmp_path / "new" / "summary.json").read_text())
    found, page = summary["update"], (tmp_path / "new" / "report.html").read_text()
    rows = pl.concat(
        [read(), read(NEW_FLOWS), read(data[2][7:]).with_columns(label=pl.lit("benign"))]
    )
    was, now = (
        rulegen.load(f).predict(rows) == rows["label"].to_numpy() for f in (old, tmp_path / "new")
    )
    assert (found["fixed"], found["broke"]) == ((now & ~was).sum(), (was & ~now).sum())
    assert summary["baseline"]["fingerprint"] == found["old_fingerprint"]
    for text in (printed, page):
        assert f"fixed {found['fixed']} rows and broke {found['broke']}" in text
        assert all(rule["id"] in text for rule in found["narrowed"] + found["added"])


def test_the_order_of_the_rows_changes_nothing(old, tmp_path):
    argument, path = false_alarms(tmp_path, "dns_tunnel", src_ip="10.9.9.9", packets="77")
    first = update([FLOWS, NEW_FLOWS, argument], old).rules
    read(path).reverse().write_csv(path)
    later = saved(read(NEW_FLOWS).reverse(), tmp_path / "later.csv")
    assert update([argument, later, FLOWS], old).rules.rules == first.rules


@pytest.mark.parametrize("alone", [True, False])
def test_a_tree_or_a_lone_rules_file_will_do(old, tmp_path, alone):
    argument, path = false_alarms(tmp_path)
    model = shutil.copy(old / "rules.yaml", tmp_path / "kept.yaml") if alone else old / "tree.json"
    result = update([FLOWS, argument], model, output=tmp_path / "new")
    assert set(result.rules.predict(path)) == {"benign"}
    assert ("update-tree" in warnings(result)) != alone


def test_a_released_policy_keeps_its_fingerprint_and_gains_no_alerts(tmp_path):
    folder = shutil.copytree(ROOT / "tests/store/released/0.1.0", tmp_path / "old")
    before = rulegen.load(folder)
    rows = read().with_columns(label=pl.Series(before.predict(FLOWS).tolist()))
    policy = update(rows, folder).rules
    assert (policy.fingerprint, policy.alerts) == (before.fingerprint, None)


@pytest.mark.parametrize(
    ("change", "options", "problem"),
    [
        (lambda rows: rows.drop("state"), {}, "'state'.*--update"),
        (lambda rows: rows.filter(pl.col("label") != "benign"), {}, "No row is 'benign'"),
        (lambda rows: rows, {"form": "ordered"}, "keeps the policy's form"),
        (lambda rows: rows, {"binary": True}, "Drop --binary"),
        (lambda rows: {"benign": rows}, {}, "Rows of one class"),
        (lambda rows: rows, {"spark": "local"}, "--update does not work on Spark"),
        (lambda rows: rows.with_columns(duration=pl.col("state")), {}, "duration"),
    ],
)
def test_refusals(old, change, options, problem):
    with pytest.raises(InputError, match=problem):
        rulegen.train(change(read()), update=old, **options)
