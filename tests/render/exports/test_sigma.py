"""What is particular to Sigma. Its verdicts are checked with every other target's."""

from dataclasses import replace

import pyarrow as pa
import pytest
import yaml

import rulegen
from rulegen.errors import InputError
from rulegen.model import Feature, Rule, RuleCounts, Tally
from rulegen.render import render
from rulegen.render.options import ExportOptions
from rulegen.render.wording import claim
from tests.support.commands import run
from tests.support.conditions import above, at_most, one_of
from tests.support.data import FLOWS
from tests.support.engines import sigma
from tests.support.engines.targets import for_targets
from tests.support.models import random_rules
from tests.support.policies import flow_policy, policy

X = Feature("x", "number")
HISTORY = Feature("history", "category")


def documents(rules, **options):
    return list(map(yaml.safe_load, render(rules, "sigma", ExportOptions(**options)).values()))


@pytest.fixture(scope="module")
def trained():
    return rulegen.train(FLOWS).rules


def test_rules_pass_the_validators_and_convert_in_every_backend(trained):
    ports = policy([Feature("port", "category")], Rule((one_of("port", "80", "443"),), "web"))
    for rules in (trained, flow_policy(), ports, random_rules(5, most=9)):
        files = render(rules, "sigma")
        assert files
        assert sigma.issues(files) == set()
        for backend in sigma.BACKENDS:
            assert all(query for _, query in sigma.convert(files, backend))


def test_the_validators_can_fail():
    rules = policy([HISTORY], Rule((one_of("history", "a*"),), "attack"))
    assert sigma.issues(render(rules, "sigma")) == {"EscapedWildcardIssue"}


def test_a_rule_says_what_it_detects_and_what_it_may_claim(trained):
    for rule, document in zip(trained.rules, documents(trained), strict=True):
        assert document["title"].startswith(rule.verdict)
        assert claim(trained) in document["description"]
        assert document["rulegen"]["fingerprint"] == trained.fingerprint
        assert document["rulegen"].get("precision") == trained.held_out.rules[rule.id].precision


@pytest.mark.parametrize(
    ("correct", "covered", "level"),
    [(500, 500, "high"), (10, 10, "medium"), (20, 100, "low"), (0, 0, "medium")],
)
def test_the_level_follows_the_evidence(correct, covered, level):
    rules = policy([X], Rule((above("x", 0),), "attack", "r"))
    counts = RuleCounts(covered, covered, covered, correct, covered - correct)
    (document,) = documents(replace(rules, held_out=Tally(1000, {"r": counts})))
    assert document["level"] == level


def test_a_rule_keeps_its_uuid_when_the_others_change(trained):
    fewer = replace(trained, rules=trained.rules[1:])
    assert [each["id"] for each in documents(fewer)] == [d["id"] for d in documents(trained)[1:]]


def test_default_verdicts_and_dead_rules_get_no_file(caplog):
    allowed, dead = Rule((above("x", 5),), "normal"), Rule((above("x", 9),), "dos", "dead")
    (document,) = documents(policy([X], allowed, dead, Rule((above("x", 0),), "scan")))
    assert document["rulegen"]["verdict"] == "scan"
    assert "Rule dead can never fire" in caplog.text


def test_long_titles_and_like_ids_stay_distinct():
    long_test = one_of("history", *(f"value-{n}" for n in range(99)))
    rules = policy(
        [HISTORY], *(Rule((long_test,), "attack", name) for name in ("a/b", "A b", "脐"))
    )
    files = render(rules, "sigma")
    assert len({name.lower() for name in files}) == 3
    assert sigma.issues(files) == set()


def seen(rules, *histories):
    return replace(rules, training=Tally(0, {}, categories={"history": frozenset(histories)}))


def test_cased_is_used_only_where_two_values_would_be_confused():
    rules = policy([HISTORY], Rule((one_of("history", "ShADadfF", "ShR"),), "attack"))
    (apart,) = documents(seen(rules, "ShADadfF", "ShR", "D"))
    assert apart["detection"]["selection_history"] == {"history": ["ShADadfF", "ShR"]}
    (alike,) = documents(seen(rules, "ShADadfF", "ShADadFf", "ShR"))
    assert alike["detection"]["selection_history"] == [
        {"history|cased": ["ShADadfF"]},
        {"history": ["ShR"]},
    ]
    assert "Splunk" in alike["description"]


@for_targets("sigma")
def test_values_that_differ_only_in_case_are_told_apart(target):
    # The SQLite backend ignores case in a value that holds an underscore, unless told not to.
    rules = seen(policy([HISTORY], Rule((one_of("history", "s_f"),), "attack")), "s_f", "S_F")
    assert target.verdicts(rules, pa.table({"history": ["s_f", "S_F"]})) == ["attack", "normal"]


def test_a_small_threshold_is_a_number_to_yaml():
    (document,) = documents(policy([X], Rule((at_most("x", 1e-06),), "attack")))
    assert document["detection"]["selection_x"] == {"x|lte": 1e-06}


def test_a_field_that_sigma_cannot_name_is_refused_until_it_is_renamed():
    rules = policy([Feature("a|b", "number")], Rule((above("a|b", 0),), "attack", "r-1"))
    with pytest.raises(InputError, match=r"Rule r-1 .*--field-map"):
        documents(rules)
    assert "Kusto" not in documents(rules, field_map={"a|b": "ab"})[0]["description"]
    assert "Kusto" in documents(rules, field_map={"a|b": "a.b"})[0]["description"]


def test_the_command_writes_a_file_for_each_rule(tmp_path):
    (tmp_path / "rules.yaml").write_text(render(flow_policy(), "yaml"))
    run("export", tmp_path / "rules.yaml", "--format", "sigma", "-o", tmp_path / "sigma")
    names = sorted(path.name for path in (tmp_path / "sigma").iterdir())
    assert names == ["rulegen_r_1_backdoor.yml", "rulegen_r_2_flood.yml"]
