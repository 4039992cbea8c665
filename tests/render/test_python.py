"""`rules.py` gives the policy's verdicts, and is fit to be checked in."""

import csv
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

import rulegen
from rulegen.model import Bound, Feature, NumberSet, Range, Rule, Subnets
from rulegen.render import render
from rulegen.render.targets.python import python_predicates, python_reader
from rulegen.render.targets.python.layout import identifiers
from tests.support import written
from tests.support.alerts import alerting_policy
from tests.support.conditions import above, at_most, one_of
from tests.support.data import ROOT
from tests.support.models import SCHEMA, every_record, random_rules
from tests.support.policies import ODD_TEXTS, flow_policy, odd_policy, policy
from tests.support.python_export import exported, run_module

RUFF = ["ruff", "check", "--no-cache", "--output-format", "concise"]
IMPOSSIBLE = Range(feature="x", gt=2, le=1, missing=False)
MANY_SUBNETS = Subnets(
    feature="host", values=tuple(f"10.{n}.0.0/17" for n in range(99)), missing=False
)
MANY_PORTS = NumberSet(feature="port", values=tuple(map(float, range(99))), missing=False)
SHAPES = {
    "flows": flow_policy(standing="proved"),
    "odd": odd_policy(),
    "commas": flow_policy(decimal_comma=True, missing_spellings=("", "-1")),
    "no_rules": policy(SCHEMA.features),
    "no_conditions": policy(SCHEMA.features, Rule((), "scan"), Rule((), "dos")),
    "one_number": policy(SCHEMA.features, Rule((above("x", 0),), "scan")),
    "one_category": policy(SCHEMA.features, Rule((one_of("service", "dns"),), "scan")),
    "vacuous": policy(
        SCHEMA.features,
        Rule((IMPOSSIBLE,), "dos"),
        Rule((one_of("service"),), "dos"),
        Rule((Range(feature="y", missing=True), one_of("service", negated=True)), "scan"),
        Rule((one_of("service", negated=True, missing=True),), "dos"),
    ),
    "alerts": alerting_policy(),
    "times": policy(
        [Feature("ts", "time")],
        Rule(
            (Range.of("ts", Bound("ge", 1772323200.0, "2026-03-01T00:00:00Z"), missing=False),),
            "late",
        ),
    ),
    "long_lists": policy(written.SCHEMA.features, Rule((MANY_SUBNETS, MANY_PORTS), "scan", "many")),
    **{f"written_{seed}": written.random_policy(seed) for seed in range(20)},
    **{f"random_{seed}": random_rules(seed, most=10) for seed in range(25)},
}
SMALL = [name for name, ruleset in SHAPES.items() if ruleset.schema.features == SCHEMA.features]


def as_text(record):
    return {name: "-" if value is None else str(value) for name, value in record.items()}


@pytest.mark.parametrize("shape", SMALL)
def test_typed_and_text_records_get_the_first_matching_rule(shape):
    ruleset = SHAPES[shape]
    rules = exported(ruleset)
    for record in every_record():
        first = next((rule.id for rule in ruleset.rules if rule.matches(record)), None)
        assert rules.match(record) == rules.match(as_text(record)) == first
        assert rules.classify(record) == ruleset.verdict(record)


@pytest.mark.parametrize("shape", SMALL)
def test_a_predicate_is_its_rule_without_earlier_rivals(shape):
    ruleset = SHAPES[shape]
    rules = exported(ruleset)
    # As from the report, where each copy comes with the shared part.
    pasted = run_module("".join(python_reader(ruleset) + p for p in python_predicates(ruleset)))
    for position, rule in enumerate(ruleset.rules):
        name = rule.id.replace("-", "_")
        rivals = [other for other in ruleset.rules[:position] if other.verdict != rule.verdict]
        for record in every_record()[::3]:
            expected = rule.matches(record) and not any(rival.matches(record) for rival in rivals)
            assert getattr(rules, name)(record) is getattr(pasted, name)(record) is expected


@pytest.mark.parametrize("shape", [name for name in SHAPES if name.startswith(("written", "long"))])
def test_subnets_suffixes_number_lists_and_where(shape):
    ruleset = SHAPES[shape]
    rules = exported(ruleset)
    pasted = run_module(python_reader(ruleset) + "".join(python_predicates(ruleset)))
    alone = {getattr(pasted, rule.id.replace("-", "_")): rule.verdict for rule in ruleset.rules}
    for record in written.every_record()[::5]:
        verdict = ruleset.verdict(record)
        assert rules.classify(record) == rules.classify(as_text(record)) == verdict
        assert ({v for fires, v in alone.items() if fires(record)} or {"normal"}) == {verdict}


@pytest.mark.parametrize("seed", range(6))
def test_nesting_many_rules_keeps_the_first_that_matches(seed):
    some = (random_rules(100 * seed + n, most=6).rules for n in range(30))
    narrow = [rule for rules in some for rule in rules if len(rule.conditions) > 2]
    ruleset = policy(SCHEMA.features, *(replace(rule, id="") for rule in narrow))
    source = render(ruleset, "python")
    rules = run_module(source)
    assert "            if " in source.split("def match")[1].split("\n\n    if ", 1)[1]
    for record in every_record():
        assert rules.match(record) == next((r.id for r in ruleset.rules if r.matches(record)), None)


def test_rules_of_different_policies_paste_into_one_script():
    flows, times = SHAPES["flows"], SHAPES["times"]
    parts = [python_reader(each) + next(python_predicates(each)) for each in (flows, times)]
    script = run_module("import sys\n" + "".join(parts))
    assert script.r_1({"port": 4444, "local": False})
    assert getattr(script, times.rules[0].id.replace("-", "_"))({"ts": "2026-03-02"})


def test_the_file_opens_with_the_rules_and_the_shared_part_is_short():
    ruleset = SHAPES["one_number"]
    assert render(ruleset, "python").split("\ndef ")[1].startswith("r_")
    assert len([line for line in python_reader(ruleset).splitlines() if line]) < 75


def test_nothing_in_a_record_that_where_excludes_is_read():
    rules = exported(flow_policy(where=(one_of("service", "dns"),)))
    excluded = {"service": "ntp", "flow.bytes": "12kB", "port": 4444, "local": "F"}
    assert (rules.match(excluded), rules.r_1(excluded), rules.r_2(excluded)) == (None, False, False)
    assert [test["value"] for test in rules.why(excluded)["where"]] == ["ntp"]
    with pytest.raises(ValueError, match="where: service is dns"):
        list(rules.checked([excluded]))


def test_a_script_can_find_out_that_no_tested_field_ever_appears():
    rules, foreign = exported(flow_policy()), [{"unused": 1}] * 3
    assert list(rules.checked([])) == []
    for own in ({"flow": {"bytes": 1}}, {"PORT": None}):
        assert list(rules.checked([*foreign, own, *foreign])) == [*foreign, own, *foreign]
    with pytest.raises(ValueError, match="no record has any of the fields"):
        list(rules.checked(foreign))


def test_a_csv_file_that_lacks_one_tested_column_stops_as_it_does_in_apply():
    rules = exported(flow_policy())
    header = [name.upper() for name in rules.FIELDS]
    assert len(list(rules.checked(csv.DictReader([",".join(header), "1"])))) == 1
    with pytest.raises(ValueError, match="the header lacks"):
        list(rules.checked(csv.DictReader([",".join(header[1:]), "1"])))


@pytest.mark.parametrize("seed", range(20))
def test_why_gives_what_the_command_explains(seed):
    ruleset, records = SHAPES[f"written_{seed}"], written.every_record()[::41]
    why = exported(ruleset).why
    for record, explained in zip(records, rulegen.explain(ruleset, records).summary(), strict=True):
        assert why(record) | {"file": explained["file"], "line": explained["line"]} == explained


def test_alerts_say_what_a_policy_without_them_lacks():
    with pytest.raises(ValueError, match="no `alerts`"):
        exported(flow_policy()).alerts([])


def test_alerts_name_a_key_that_the_input_lacks():
    with pytest.raises(ValueError, match=r"no record has \['src'\]"):
        list(exported(SHAPES["alerts"]).alerts([{"proto": "icmp", "ts": 5, "dst": 1, "port": 1}]))


def test_no_rule_or_field_can_take_a_name_that_the_module_uses():
    for ruleset in SHAPES.values():
        own = identifiers(rule.id for rule in ruleset.rules)
        names = [n for n in vars(exported(ruleset)) if n.islower() and n[0] != "_" and n not in own]
        assert set(identifiers(names)).isdisjoint(names)


def test_a_whole_number_is_compared_as_its_nearest_double():
    rules = exported(policy(SCHEMA.features, Rule((above("x", 2**53),), "dos")))
    assert [rules.classify({"x": 2**53 + n}) for n in (1, 2)] == ["normal", "dos"]


def test_explain_gives_the_id_and_the_text():
    rules = exported(flow_policy())
    assert rules.explain({"flow.bytes": 2000, "service": "ntp"}) == (
        "r-2",
        "IF flow.bytes > 1000.5 AND service is one of dns, ntp THEN flood",
    )
    assert rules.explain({"flow.bytes": 20}) is None


def test_odd_names_and_values_stay_text_and_never_collide():
    ruleset = odd_policy()
    rules = exported(ruleset)
    for feature in ruleset.schema.features:
        record = {feature.name: 1 if feature.type == "number" else feature.name}
        assert rules.match(record) == rules.classify(record) == feature.name
    assert len(rules.RULES) == len(ODD_TEXTS)


def test_five_thousand_overlapping_rules_make_a_file_of_linear_size():
    steps = (Rule((at_most("x", step),), f"class-{step % 3}", f"r-{step}") for step in range(5000))
    source = render(policy(SCHEMA.features, *steps), "python")
    rules = run_module(source)
    assert len(source) < 500 * 5000
    assert rules.match({"x": 4998.5}) == "r-4999"
    assert rules.r_4999({"x": 4998.5})
    assert not rules.r_4999({"x": 4997.5})


def test_a_rule_with_150_conditions():
    features = [Feature(f"f{index}", "number") for index in range(150)]
    rules = exported(policy(features, Rule(tuple(above(f.name, 0) for f in features), "deep")))
    record = {feature.name: 1 for feature in features}
    assert rules.classify(record) == "deep"
    assert rules.classify(record | {"f149": 0}) == "normal"


def test_the_file_states_its_claim_and_fingerprint():
    ruleset = replace(flow_policy(), standing="approximate", agreement=0.9987)
    rules = exported(ruleset)
    assert "approximation" in rules.__doc__
    assert "99.87%" in rules.__doc__
    assert ruleset.fingerprint == rules.FINGERPRINT


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    for name, ruleset in SHAPES.items():
        (folder / f"{name}.py").write_text(render(ruleset, "python"), encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    "command",
    [
        [*RUFF, "--isolated"],
        [*RUFF, "--isolated", "--target-version", "py39"],
        [*RUFF, "--config", ROOT / "pyproject.toml"],
        ["mypy", "--strict"],
    ],
    ids=["ruff", "ruff-3.9", "ruff-ours", "mypy"],
)
def test_linters_pass(folder, command):
    arguments = [sys.executable, "-m", *command, "."]
    result = subprocess.run(arguments, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_it_runs_on_python_3_9_without_packages(folder):
    python = os.environ.get("PYTHON39") or shutil.which("python3.9")
    # A version manager may put the name on PATH with nothing behind it.
    if python is None or subprocess.run([python, "--version"], capture_output=True).returncode:
        pytest.skip("no Python 3.9: put python3.9 on PATH, or set PYTHON39")
    records = [{"flow": {"bytes": 2e3}, "service": "dns"}, {"PORT": "0x115c", "local": False}]
    calls = f"*map(flows.classify, {records!r}), times.classify({{'ts': '2026-03-01 00:00Z'}})"
    calls += ", long_lists.classify({'host': '::ffff:10.1.0.1', 'port': 1})"
    calls += (
        ", next(alerts.alerts([{'proto': 'icmp', 'ts': 5, 'src': 1, 'dst': 1, 'port': 1}]))['rule']"
    )
    program = f"import {', '.join(SHAPES)}; print({calls})"
    result = subprocess.run([python, "-S", "-c", program], cwd=folder, capture_output=True)
    assert result.stdout.split() == [b"flood", b"backdoor", b"late", b"scan", b"once"], (
        result.stderr
    )
