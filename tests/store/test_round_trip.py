import json
import math
from dataclasses import replace

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from rulegen import store
from rulegen.model import Categories, Feature, Range, Rule, RuleCounts, RuleSet, Tally, with_ids
from rulegen.render.targets.json import render_tree_json
from rulegen.render.targets.yaml import flow, render_yaml
from tests.support.models import SCHEMA, random_rules, random_tree

TRICKY_TEXT = ["80", "080", "09", "no", "On", "22:22", "1e3", "0o10", "~", "2024-01-01", "a: b"]
TRICKY_TEXT += ['a"b', "a\\b", "a\nb", "脐部", "😀", "\x85", "\x7f", "{{ 1 }}", "#x", "<<", "="]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


def reloaded(policy, folder):
    store.write_file(folder / "rules.yaml", render_yaml(policy))
    return store.load_model(folder)


@given(seed=st.integers())
def test_rules_come_back_whole(seed, folder):
    policy = replace(random_rules(seed), standing="proved")
    assert reloaded(policy, folder) == policy


@given(seed=st.integers())
def test_a_tree_comes_back_whole(seed, folder):
    tree = random_tree(seed)
    store.write_file(folder / "tree.json", render_tree_json(tree))
    assert store.load_model(folder / "tree.json") == tree
    assert len(json.loads((folder / "tree.json").read_bytes())["nodes"]) == len(tree.nodes)


@given(st.floats(allow_nan=False, allow_infinity=False) | st.text() | st.sampled_from(TRICKY_TEXT))
def test_any_yaml_reader_sees_the_value_that_was_written(value):
    read = yaml.safe_load(flow([value]))[0]
    assert read == value
    assert isinstance(read, str) == isinstance(value, str)


@pytest.mark.parametrize("bound", [0.1, math.nextafter(0.1, 1), 2e-09, 1e22, 16777216.5, 5e-324])
def test_a_threshold_keeps_every_bit(bound, folder):
    rules = with_ids([Rule((Range(feature="x", gt=bound, missing=False),), "dos")])
    assert reloaded(RuleSet(SCHEMA, rules, "paths"), folder).rules[0].conditions[0].gt == bound


@pytest.mark.parametrize("text", TRICKY_TEXT)
def test_text_stays_text_in_every_place(text, folder):
    schema = replace(
        SCHEMA,
        label=text,
        features=(Feature(text, "category", source=f" {text}", stand_in=text),),
        classes=tuple(sorted(["normal", text])),
        label_aliases=((text, "normal"),),
    )
    condition = Categories(feature=text, values=frozenset([text]), missing=True)
    rule = Rule((condition,), text, id=text, name=text, note=text, override=True)
    tally = Tally(
        9, {text: RuleCounts(5, 4, 3, 2, 1)}, {text: {text: 9}}, {text: 1}, {text: condition.values}
    )
    policy = RuleSet(schema, (rule,), "ordered", "approximate", 0.75, tally, tally)
    assert reloaded(policy, folder) == policy


def test_an_impossible_condition_stays_impossible(folder):
    never = Range(feature="x", gt=5, le=1, missing=False)
    no_service = Categories(feature="service", values=frozenset(), missing=False)
    policy = RuleSet(SCHEMA, with_ids([Rule((never, no_service), "dos")]), "ordered")
    assert reloaded(policy, folder) == policy
