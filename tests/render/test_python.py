"""`rules.py` gives the policy's verdicts, and is fit to be checked in."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from rulegen.model import Feature, Range, Rule
from rulegen.render import render
from rulegen.render.targets.python import python_predicate, python_reader
from tests.support.conditions import above, at_most, one_of
from tests.support.data import ROOT
from tests.support.models import SCHEMA, every_record, random_rules
from tests.support.policies import ODD_TEXTS, flow_policy, odd_policy, policy
from tests.support.python_export import exported, run_module

RUFF = ["ruff", "check", "--no-cache", "--output-format", "concise"]
IMPOSSIBLE = Range(feature="x", gt=2, le=1, missing=False)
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
    for position, rule in enumerate(ruleset.rules):
        name = rule.id.replace("-", "_")
        pasted = run_module(python_reader(ruleset) + python_predicate(ruleset, position))
        rivals = [other for other in ruleset.rules[:position] if other.verdict != rule.verdict]
        for record in every_record()[::3]:
            expected = rule.matches(record) and not any(rival.matches(record) for rival in rivals)
            assert getattr(rules, name)(record) is getattr(pasted, name)(record) is expected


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
    program = f"import {', '.join(SHAPES)}; print(*map(flows.classify, {records!r}))"
    result = subprocess.run([python, "-S", "-c", program], cwd=folder, capture_output=True)
    assert result.stdout.split() == [b"flood", b"backdoor"], result.stderr
