import json
from dataclasses import replace

import pytest

from rulegen import store
from rulegen.errors import InputError
from rulegen.model import RuleCounts, Tally
from rulegen.render.targets.json import render_tree_json
from rulegen.render.targets.yaml import render_yaml
from tests.support.models import random_tree

WRITTEN_BY_A_PERSON = """\
format: rulegen/1
default: 0
features:
  bytes: {type: number}
  service: {type: category}
rules:
  - id: small
    if:
      - {feature: bytes, le: 1e-06, missing: true}
      - {feature: service, in: [080, no, 22:22]}
    then: 1
  - id: unknown-service
    if: [{feature: service, missing: true}]
    then: -1
"""


def load(tmp_path, text):
    (tmp_path / "rules.yaml").write_text(text)
    return store.load_rules(tmp_path)


def test_values_are_typed_by_where_they_stand(tmp_path):
    policy = load(tmp_path, WRITTEN_BY_A_PERSON)
    size, service = policy.rules[0].conditions
    assert (size.le, service.values) == (1e-06, {"080", "no", "22:22"})
    assert policy.schema.classes == ("-1", "0", "1")
    assert policy.standing == "unproved"


def test_a_file_saved_on_windows_is_the_same_policy(tmp_path):
    windows = "\ufeff" + WRITTEN_BY_A_PERSON.replace("\n", "\r\n")
    assert load(tmp_path, windows) == load(tmp_path, WRITTEN_BY_A_PERSON)


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("le: 1e-06", "lte: 5", 9, "Unknown key 'lte'. Did you mean 'le'"),
        ("le: 1e-06", "le: many", 9, "'le' must be a finite number"),
        ("le: 1e-06", 'le: "5"', 9, "without quotes"),
        ("le: 1e-06", "le: .inf", 9, "'le' must be a finite number"),
        ("le: 1e-06", "le: 1, le: 2", 9, "is given twice"),
        (
            "le: 1e-06",
            "cidr: [a]",
            9,
            "is a number, which takes gt, ge, lt, le, in, not_in, not cidr",
        ),
        (", le: 1e-06, missing: true", "", 9, "tests nothing"),
        ("1e-06, missing: true", "1, missing: perhaps", 9, "true or false"),
        ("feature: bytes", "feature: byts", 9, "Unknown feature 'byts'. Did you mean 'bytes'"),
        ("feature: bytes, le: 1e-06", "feature: service, in: [a]", 10, "is in this rule twice"),
        ("[080, no, 22:22]", "http", 10, "must be a list"),
        ("[080, no, 22:22]", "[a], not_in: [b]", 10, "either in or not_in"),
        ("[080, no, 22:22]", '["-"]', 10, "a spelling of missing"),
        ("[080, no, 22:22]", '["http "]', 10, "reads as 'http'"),
        ("then: 1", "then:", 11, "'then' must be text"),
        ("then: 1", "then: null", 11, "'then' must be text"),
        ("default: 0", "default: ~", 2, "'default' must be text"),
        ("default: 0", "default: 0\nbenign: nromal", 3, "'benign' must be one of -1, 0, 1"),
        ("    then: 1\n", "", 7, "needs the key 'then'"),
        ("id: unknown-service", "id: small", 12, "'small' is repeated"),
        ("type: number", "type: float", 4, "one of number, category"),
        ("rulegen/1", "rulegen/3", 1, "upgrade"),
        ("    then: 1", "\tthen: 1", 11, "not valid YAML"),
    ],
)
def test_a_mistake_is_named_with_its_line(old, new, line, message, tmp_path):
    with pytest.raises(InputError, match=message) as raised:
        load(tmp_path, WRITTEN_BY_A_PERSON.replace(old, new))
    assert raised.value.line == line


@pytest.fixture
def proved_text(tmp_path):
    counts = {"small": RuleCounts(matched=3), "unknown-service": RuleCounts(matched=4)}
    policy = load(tmp_path, WRITTEN_BY_A_PERSON)
    return render_yaml(replace(policy, standing="proved", training=Tally(9, counts)))


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("1.0e-06", "1.0000000000000002e-06", {"unknown-service"}),
        ('then: "1"', "then: scan", {"unknown-service"}),
        ('default: "0"', 'default: "1"', {"small", "unknown-service"}),
        ("bytes: {type: number", "bytes: {source: packets, type: number", {"unknown-service"}),
        ('"(empty)", ', "", set()),
    ],
)
def test_an_edit_ends_the_proof_and_the_counts_that_it_may_change(
    old, new, kept, proved_text, tmp_path
):
    edited = load(tmp_path, proved_text.replace(old, new))
    assert edited.standing == "edited"
    assert set(edited.training.rules if edited.training else ()) == kept
    assert load(tmp_path, render_yaml(edited)) == edited


def test_a_new_id_or_note_keeps_the_proof_and_the_counts(proved_text, tmp_path):
    policy = load(tmp_path, proved_text.replace("id: small", "id: tiny\n    note: Seen in May"))
    assert policy.standing == "proved"
    assert policy.training.rules["tiny"].matched == 3


def drop_a_branch(nodes):
    nodes[0]["branches"][0]["if"] = nodes[0]["branches"][1]["if"]


def loop_back(nodes):
    nodes[0]["branches"][0]["child"] = 0


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (drop_a_branch, "take each value once"),
        (loop_back, "does not come after it"),
        (list.pop, "do not form a tree"),
        (lambda nodes: nodes[0]["counts"].pop(), "one count for each"),
    ],
)
def test_a_damaged_tree_is_refused(damage, message, tmp_path):
    document = json.loads(render_tree_json(random_tree(seed=0)))
    damage(document["nodes"])
    (tmp_path / "tree.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=message):
        store.load_tree(tmp_path)


@pytest.mark.parametrize(
    ("default", "verdict", "benign"),
    [
        ("normal", "attack", "normal"),
        ("BENIGN", "allow", "BENIGN"),
        ("block", "allow", "allow"),
        ("0", "1", "0"),
        ("dos", "probe", None),
    ],
)
def test_the_benign_class_is_known_by_its_name(tmp_path, default, verdict, benign):
    text = f"""
        format: rulegen/1
        default: {default}
        features: {{bytes: {{type: number}}}}
        rules: [{{if: [{{feature: bytes, gt: 1}}], then: {verdict}}}]
    """
    assert load(tmp_path, text).schema.benign == benign
