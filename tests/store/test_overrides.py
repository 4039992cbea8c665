"""A team's own rules, and what a policy keeps of its evidence when it changes."""

import logging
import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rulegen
from rulegen import store
from rulegen.errors import InputError
from rulegen.model import Alert, Alerts, Feature, Ranked, Rows, Rule, VerdictInfo, with_ids
from rulegen.model.evidence import carried_over
from rulegen.model.ruleset import check_benign
from rulegen.pipeline.policy import as_model, as_rules
from rulegen.render import render
from rulegen.scoring import tally
from tests.support import written
from tests.support.conditions import above, one_of
from tests.support.data import FLOWS
from tests.support.models import random_tree
from tests.support.policies import policy

LEARNED = policy(
    [Feature("port", "number", source=" Dst Port"), Feature("service", "category")],
    Rule((above("port", 1000),), "scan", "high"),
    Rule((one_of("service", "irc"),), "c2", "chat"),
    standing="proved",
    label_aliases=(("ok", "normal"),),
)


@pytest.fixture
def file(tmp_path):
    def write(text):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.yaml"
        path.write_text(text)
        return path

    return write


def allowing(condition, verdict="normal"):
    return f"rules: [{{if: [{{{condition}}}], then: {verdict}}}]"


@pytest.mark.parametrize(
    ("spelt", "verdict"),
    [
        ("Normal", "normal"),
        ("normal.", "normal"),
        ("BENIGN", "normal"),
        ("OK", "normal"),
        ("allow", "normal"),
        ("SCAN", "scan"),
        ("Tor", "Tor"),
    ],
)
def test_verdicts_fold_as_labels_do(spelt, verdict, file):
    overridden = as_rules(LEARNED, file(allowing("feature: port, gt: 5", spelt)))
    assert overridden.rules[0].verdict == verdict
    assert set(overridden.schema.classes) == {"normal", "scan", "c2", verdict}
    edited = render(LEARNED, "yaml").replace("then: c2", f"then: {spelt}")
    assert rulegen.load(file(edited)).rules[1].verdict == verdict


@pytest.mark.parametrize(
    "subnet", ["10.0.0.0/8", "10.0.0.0/255.0.0.0", "10.0.*.*", "10.0.0.1 - 10.0.0.50"]
)
def test_a_subnet_under_in_is_refused_unless_the_cells_hold_such_text(subnet, file):
    as_rules(LEARNED, file(allowing("feature: src, in: [a-b, '*.org', 1.2.*, 10.0.0.1-gw]")))
    text = allowing(f"feature: src, in: [{subnet}]")
    with pytest.raises(InputError, match=r"line 1: .*Write `cidr`"):
        as_rules(LEARNED, file(text))
    literal = as_rules(LEARNED, file(text + "\nfeatures: {src: {type: category, literal: true}}"))
    assert store.load_rules(file(render(literal, "yaml"))) == literal


def test_the_first_format_keeps_its_verdicts_and_warns_of_both_faults(file, caplog):
    text = """
        format: rulegen/1
        default: benign
        features: {src: {type: category}}
        rules:
          - {if: [{feature: src, in: [10.0.0.0/8]}], then: scan}
          - {if: [{feature: src, in: [10.0.0.1]}], then: Benign}
    """
    old = rulegen.load(file(text))
    assert [old.verdict({"src": src}) for src in ("10.0.0.1", "10.0.0.2")] == ["Benign", "benign"]
    assert "line 6: `in` compares text" in caplog.text
    assert "line 7: The verdict 'Benign' is not the class 'benign'" in caplog.text
    assert rulegen.load(file(render(old, "yaml"))).fingerprint == old.fingerprint
    with pytest.raises(InputError, match="cidr"):
        rulegen.load(file(text.replace("rulegen/1", "rulegen/2")))


@pytest.mark.parametrize(
    ("condition", "kind"),
    [
        ("in: [123, 5353]", "number"),
        ('in: ["123"]', "category"),
        ("in: [080]", "category"),
        ("ge: 5", "number"),
        ("lt: 2026-03-01", "time"),
        ("cidr: [10.0.0.0/8]", "category"),
        ("missing: true", "category"),
    ],
)
def test_a_new_column_takes_its_type_from_its_conditions(condition, kind, file):
    overridden = as_rules(LEARNED, file(allowing(f"feature: new, {condition}")))
    assert overridden.schema.by_name["new"].type == kind


def test_a_known_column_keeps_its_type_under_any_of_its_names(file):
    text = (
        "rules: [{if: [{feature: dst port, in: [2000]}, {feature: service, in: [80]}], then: ok}]"
    )
    overridden = as_rules(LEARNED, file(text))
    assert overridden.schema == LEARNED.schema
    assert overridden.verdict({"port": 2000.0, "service": "80"}) == "normal"


def test_files_add_up_and_replace_the_policys_own_overrides(file, caplog):
    own = as_rules(LEARNED, file(allowing("feature: port, gt: 5", "tor")))
    assert not caplog.records or "replaces" not in caplog.text
    first = file("rules: [{id: high, if: [{feature: port, in: [2000]}], then: normal}]")
    second = file(
        "alerts: {time: ts, by: [src], every: 60}\nverdicts: {Scan: {level: low}}\n"
        "rules: [{if: [{feature: port, lt: 9}], then: scan, alert: {at_least: 3}}]"
    )
    new = as_rules(own, [first, second])
    assert "replaces the policy's own 1 override" in caplog.text
    assert [rule.override for rule in new.rules] == [True, True, False, False]
    assert (new.standing, new.schema.classes) == ("proved", LEARNED.schema.classes)
    assert len({rule.id for rule in new.rules} | {"high", "chat"}) == 4
    assert (new.alerts, new.rules[1].alert) == (Alerts("ts", ("src",), 60), Alert(at_least=3))
    assert new.verdict_info == {"scan": VerdictInfo(level="low")}
    with pytest.raises(InputError, match="'high' is repeated"):
        as_rules(LEARNED, [first, file(first.read_text())])


def test_a_later_where_ends_the_models_own(caplog):
    scoped = replace(LEARNED, schema=replace(LEARNED.schema, where=(one_of("service", "dns"),)))
    with caplog.at_level(logging.WARNING):
        assert as_model(scoped, where=["day=tuesday"]) == LEARNED
    assert "service is dns" in caplog.text


def test_only_a_learned_model_must_know_its_benign_class():
    unknown = replace(LEARNED.schema, benign=None)
    check_benign(LEARNED, "Sigma")
    check_benign(replace(LEARNED, schema=unknown, standing="unproved"), "Sigma")
    tree = replace(random_tree(0), schema=replace(random_tree(0).schema, benign=None))
    for model in (replace(LEARNED, schema=unknown), tree, as_rules(tree)):
        with pytest.raises(InputError, match="--benign"):
            check_benign(model, "Sigma")


RECORDS = written.every_record()
ROWS = Rows.of_records(written.SCHEMA.features, RECORDS)
LABELS = Ranked.of_categories(random.Random(0).choices(written.SCHEMA.classes, k=len(RECORDS)))


@given(st.integers(), st.integers(0, 4), st.sampled_from(["insert", "replace", "remove", "move"]))
def test_counts_that_outlast_an_edit_are_still_true(seed, at, edit):
    old = written.random_policy(seed)
    old = replace(old, training=tally(old, ROWS, LABELS))
    rules, other = list(old.rules), replace(written.random_policy(seed + 1).rules[0], id="")
    put = {"remove": [], "move": [rules.pop()] if edit == "move" else []}.get(edit, [other])
    rules[at : at + (edit in ("replace", "remove"))] = put
    new = carried_over(old, replace(old, rules=with_ids(rules)))
    truth = tally(new, ROWS, LABELS).rules
    for rule_id, kept in (new.training.rules if new.training else {}).items():
        assert replace(kept, decided=0) == replace(truth[rule_id], decided=0)


def with_counts(policy):
    rows = Rows.of_records(LEARNED.used_features, [{"port": 2000.0}, {"service": "irc"}])
    return replace(policy, training=tally(policy, rows))


def test_an_override_ends_only_the_counts_of_rules_that_it_may_take_rows_from(file):
    flagging = allowing("feature: port, in: [123, 500]").replace("normal", "other")
    assert list(as_rules(with_counts(LEARNED), file(flagging)).training.rules) == ["high"]


def test_an_allow_list_leaves_the_counts_and_says_that_they_came_before_it(file):
    counted, ids = with_counts(LEARNED), {rule.id for rule in LEARNED.rules}
    allowed = as_rules(counted, file(allowing("feature: port, in: [123, 500]")))
    for each in (allowed, as_rules(file(rulegen.export(allowed, "yaml")))):
        assert each.training.rules == counted.training.rules
        assert each.training.categories == counted.training.categories
        assert each.before_allow_list == ids - {"high"}
        assert rulegen.export(each, "text").count("before the allow-list") == 1


@pytest.mark.parametrize(("ports", "lasts"), [("123, 2000, 2001", True), ("123, 2001", False)])
def test_counts_outlast_a_longer_allow_list_but_not_one_that_lost_a_value(ports, lasts, file):
    counted = with_counts(as_rules(LEARNED, file(allowing("feature: port, in: [123, 2000]"))))
    allowed = as_rules(counted, file(allowing(f"feature: port, in: [{ports}]")))
    assert ("high" in allowed.training.rules) == ("high" in allowed.before_allow_list) == lasts


def test_a_date_makes_a_learned_number_a_time_only_if_its_rules_keep_their_meaning(file):
    dated = file(allowing("feature: port, lt: 1970-01-02"))
    assert as_rules(LEARNED, dated).schema.by_name["port"].type == "time"
    in_milliseconds = replace(LEARNED, rules=(Rule((above("port", 1.7e12),), "scan", "late"),))
    with pytest.raises(InputError, match="no date can bound it"):
        as_rules(in_milliseconds, dated)


def test_a_mistyped_verdict_is_named(file, caplog):
    as_rules(LEARNED, file("verdicts: {scann: {level: low}}"))
    assert "no verdict 'scann'. Did you mean 'scan'?" in caplog.text


def test_training_refuses_a_bound_on_a_column_of_words(file):
    with pytest.raises(InputError, match="'proto' is a category"):
        rulegen.train(FLOWS, max_depth=1, overrides=file(allowing("feature: proto, gt: 5")))


def test_no_key_that_would_change_verdicts_is_ignored_in_silence(file, caplog):
    as_rules(LEARNED, file("default: scan\nrules: []"))
    assert "cannot change the default" in caplog.text
    with pytest.raises(InputError, match="Only a policy has 'where'"):
        as_rules(LEARNED, file("where: []\nrules: []"))
