import polars as pl
import pytest

import rulegen
from rulegen.errors import InputError
from tests.support.data import FLOWS
from tests.support.traffic import flows, relabelled, saved
from tests.support.updating import (
    NEW_FLOWS,
    edit,
    false_alarms,
    read,
    rules_for,
    update,
    warnings,
)

SUBNET = {"id": "ours", "if": [{"feature": "src_ip", "cidr": ["10.0.0.16/30"]}], "then": "c2"}


def test_names_notes_thresholds_overrides_and_verdicts_last(old, tmp_path):
    def annotate(policy):
        rules_for(policy, "c2")[0].update(id="beacon", name="B", note="N", alert={"at_least": 7})
        policy["verdicts"] = {"c2": {"level": "high"}}
        policy["alerts"]["every"] = 600

    edit(old, annotate)
    before = rulegen.load(old)
    result = update([FLOWS, NEW_FLOWS, false_alarms(tmp_path)[0]], old)
    policy, found = result.rules, result.summary["update"]
    rules = {rule.id: rule for rule in policy}
    assert [own["id"] for own in found["narrowed"]] == ["beacon"]
    for rule in before:
        now = rules[rule.id]
        assert (now.name, now.note, now.alert) == (rule.name, rule.note, rule.alert)
    for added in found["added"]:
        assert (rules[added["id"]].alert.at_least == 7) == (added["split_from"] == "beacon")
    assert {bool(added["split_from"]) for added in found["added"]} == {True, False}
    assert (policy.overrides, policy.alerts) == (before.overrides, before.alerts)
    assert policy.verdict_info == before.verdict_info != {}


def test_other_overrides_replace_the_old_ones_by_name(old, tmp_path):
    path = tmp_path / "allow.yaml"
    path.write_text("rules: [{id: mdns, if: [{feature: dst_port, in: [5353]}], then: benign}]")
    result = update([FLOWS, false_alarms(tmp_path)[0]], old, overrides=path)
    assert [rule.id for rule in result.rules.overrides] == ["mdns"]
    assert result.rules.learned().rules == rulegen.load(old).learned().rules
    assert "allow-our-scanner" in warnings(result)["update-overrides"]


def test_a_renamed_verdict_stays_and_names_the_new_rules(old):
    edit(old, lambda policy: rules_for(policy, "c2")[0].update(then="beacon"))
    edit(old, lambda policy: policy.update(verdicts={"c2": {"level": "high"}}))
    result = update([FLOWS, NEW_FLOWS], old, output=old)
    assert "'c2' count as 'beacon'" in warnings(result)["update-renamed"]
    verdicts = [rule.verdict for rule in result.rules]
    assert verdicts.count("beacon") > 1 and "c2" not in verdicts
    assert result.summary["held_out"]["accuracy"] > 0.98
    assert list(result.rules.verdict_info) == ["beacon"]
    assert update([FLOWS, NEW_FLOWS], old).rules.rules == result.rules.rules


def test_one_rule_may_have_a_verdict_of_its_own(old):
    edit(old, lambda policy: rules_for(policy, "brute_force")[0].update(then="hydra"))
    before = rulegen.load(old).rules
    for data in (NEW_FLOWS, [FLOWS, NEW_FLOWS]):
        assert set(before) <= set(update(data, old, output=old).rules)


@pytest.mark.parametrize("has_tree", [True, False])
def test_a_deleted_rule_stays_deleted_or_is_named(old, has_tree):
    edit(old, lambda policy: policy["rules"].remove(rules_for(policy, "dns_tunnel")[0]))
    if not has_tree:
        (old / "tree.json").unlink()
    result = update([FLOWS, NEW_FLOWS], old)
    assert any(rule.verdict == "dns_tunnel" for rule in result.rules) != has_tree
    assert ("stand" if has_tree else "undo no edit") in warnings(result)["update-edits"]


def test_a_bound_stays_as_it_was_written(old):
    written = {"feature": "flows_last_minute", "ge": 40}
    edit(old, lambda policy: rules_for(policy, "port_scan")[0]["if"].__setitem__(1, written))
    assert set(rulegen.load(old)) <= set(update([FLOWS, NEW_FLOWS], old).rules)
    assert "ge: 40" in (old.parent / "new" / "rules.yaml").read_text()


@pytest.mark.parametrize(
    ("rule", "place", "kind"),
    [
        (SUBNET, 1, "update-written"),
        (SUBNET, 99, "update-unproved"),
        (SUBNET | {"if": [{"feature": "service", "endswith": ["ttp"]}]}, 1, "update-written"),
        (
            SUBNET | {"if": [{"feature": "dst_port", "le": 22}], "then": "benign"},
            1,
            "update-written",
        ),
    ],
)
def test_a_written_rule_keeps_its_verdicts(old, rule, place, kind):
    edit(old, lambda policy: policy["rules"].insert(place, rule))
    result = update(FLOWS, old, "proved" if kind == "update-written" else "edited")
    assert list(result.rules.predict(NEW_FLOWS)) == list(rulegen.load(old).predict(NEW_FLOWS))
    assert "'ours'" in warnings(result)[kind]


def test_a_policy_written_from_nothing_is_updated(tmp_path):
    (path := tmp_path / "mine.yaml").write_text(
        "format: rulegen/2\ndefault: fine\nfeatures: {Rate: {type: number}}\n"
        "rules: [{id: fast, if: [{feature: Rate, gt: 80}], then: flood}]  # ask the NOC\n"
    )
    result, test = update(flows(), path), relabelled(flows(seed=1), "benign", "fine")
    assert (result.rules.predict(test) == test["label"].to_numpy()).all()
    assert result.summary["update"]["kept"] == ["fast"]
    assert "update-comments" in warnings(result)


def test_an_edited_folder_is_written_over_only_by_force(old):
    edit(old, lambda policy: policy["rules"].pop())
    with pytest.raises(InputError, match="--force"):
        rulegen.train(FLOWS, update=old, output=old)


def test_the_benign_class_folding_and_dropped_columns_last(tmp_path):
    def table(seed):
        rows = relabelled(flows(seed=seed), "benign", "office")
        return rows.with_columns(leak=pl.col("label") == "office")

    rulegen.train(table(0), benign="office", binary=True, drop="leak", output=tmp_path / "old")
    later = table(1).with_columns(
        label=pl.when(pl.col("rate") < 9).then(pl.lit("worm")).otherwise("label")
    )
    later = later.with_columns(leak=pl.col("label") == "office")
    odd = later.filter(label="flood").head(5).drop("label").with_columns(service=pl.lit("ntp"))
    data = [saved(later, tmp_path / "later.csv"), f"benign={saved(odd, tmp_path / 'odd.csv')}"]
    result = update(data, tmp_path / "old")
    policy = result.rules
    assert (policy.schema.classes, policy.schema.benign) == (("attack", "office"), "office")
    assert set(policy.predict(odd)) == {"office"}
    assert result.summary["held_out"]["accuracy"] > 0.99
    assert "leak" not in policy.schema.by_name


def test_where_lasts_unless_it_is_replaced(tmp_path):
    before = rulegen.train(FLOWS, where="proto=tcp", output=tmp_path / "old").rules
    result = update([FLOWS, NEW_FLOWS], tmp_path / "old")
    assert result.rules.schema.where == before.schema.where != ()
    rows = result.summary["rows"]
    assert rows["training"] + rows["held_out"] == sum(
        len(read(path).filter(proto="tcp")) for path in (FLOWS, NEW_FLOWS)
    )
    result = update(FLOWS, tmp_path / "old", where="proto!=icmp")
    assert result.rules.schema.where[0].negated and "update-where" in warnings(result)
    assert "dns_tunnel" in result.rules.predict(FLOWS)


def test_columns_are_read_as_the_old_policy_reads_them(tmp_path):
    def table(seed, no, yes):
        rows = flows(seed=seed)
        is_ssh = pl.when(pl.col("service") == "ssh").then(pl.lit(yes)).otherwise(pl.lit(no))
        return rows.with_columns(service=is_ssh)

    before = rulegen.train(table(0, "F", "T"), categorical="bytes", output=tmp_path / "old").rules
    later = table(1, "false", "true").rename(str.upper)
    result = update(later, tmp_path / "old")
    assert result.rules.rules == before.rules
    assert result.summary["held_out"]["accuracy"] > 0.99


def test_options_that_do_not_last_are_named(tmp_path):
    rulegen.train(flows(), class_weight="balanced", output=tmp_path / "old")
    assert "--class-weight" in warnings(update(flows(), tmp_path / "old"))["update-options"]


def test_a_class_that_is_now_benign_loses_its_rule(old):
    policy = update(NEW_FLOWS, old, benign=["benign", "dns_tunnel"]).rules
    assert "dns_tunnel" not in policy.predict(FLOWS)
