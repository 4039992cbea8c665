"""The keys of rulegen/2: read strictly, and shown as they were written."""

import json
from dataclasses import replace
from importlib.resources import files

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from rulegen import store
from rulegen.errors import InputError
from rulegen.render import render
from rulegen.render.options import ExportOptions
from rulegen.render.targets.json import render_tree_json
from tests.support.conditions import one_of
from tests.support.models import random_tree
from tests.support.written import random_policy

POLICY = """\
format: rulegen/2
default: benign
where: [{feature: kind, in: [flow]}]
alerts: {time: ts, by: [src], every: 3600}
verdicts:
  scan: {tags: [attack.t1046], level: medium}
features:
  {kind: {type: category}, src: {type: category}, query: {type: category},
   port: {type: number}, duration: {type: number}, ts: {type: number}}
rules:
  - if:
      - {feature: src, cidr: [192.168.0.0/16, "2001:db8::/32", 10.0.0.1]}
      - {feature: query, not_endswith: [.example.org]}
      - {feature: port, in: [5353, 123]}
      - {feature: duration, ge: 5, lt: 60}
      - {feature: ts, ge: "2026-03-01T01:00:00+01:00", lt: 2026-04-01}
    then: scan
    alert: {at_least: 30, distinct: port, by: [src, dst], every: 60}
"""
MATCHING = {
    "kind": "flow",
    "src": "::ffff:10.0.0.1",
    "query": "a.b",
    "port": 123.0,
    "duration": 5.0,
}
MARCH, APRIL = 1772323200.0, 1775001600.0


def load(folder, text):
    (folder / "rules.yaml").write_text(text)
    return store.load_rules(folder)


def test_a_date_makes_its_feature_a_time_and_bounds_it_exactly(tmp_path):
    policy = load(tmp_path, POLICY)
    assert policy.schema.by_name["ts"].type == "time"
    verdicts = [
        policy.verdict(MATCHING | {"ts": ts}) for ts in (MARCH - 1e-6, MARCH, APRIL - 1e-6, APRIL)
    ]
    assert verdicts == ["benign", "scan", "scan", "benign"]
    assert policy.verdict(MATCHING | {"ts": MARCH, "kind": "dns"}) == "benign"
    assert (policy.size, policy.items) == (7, 10)


def test_yaml_shows_it_as_written_and_fits_the_json_schema(tmp_path):
    policy = load(tmp_path, POLICY)
    text = render(policy, "yaml")
    written, given = (
        yaml.safe_load(text),
        yaml.safe_load(POLICY.replace("2026-04-01", '"2026-04-01"')),
    )
    assert written["rules"] == [given["rules"][0] | {"id": policy.rules[0].id}]
    assert all(written[key] == given[key] for key in ("where", "alerts", "verdicts"))
    schema = json.loads(files("rulegen").joinpath("rules.schema.json").read_text())
    jsonschema.validate(written, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(text.replace("lt: 60", "gt: 60")), schema)
    assert load(tmp_path, text) == policy


def test_text_says_it_in_words(tmp_path):
    text = render(load(tmp_path, POLICY), "text")
    for words in (
        "only for rows where kind is flow",
        "src is in one of 192.168.0.0/16, 2001:db8::/32, 10.0.0.1\n",
        'query does not end with ".example.org" (and not missing)\n',
        "port is one of 5353, 123\n",
        "5 <= duration < 60\n",
        "2026-03-01T01:00:00+01:00 <= ts < 2026-04-01\n",
        "alert: on 30 different values of port for one src and dst in 1 minute\n",
    ):
        assert words in text


@pytest.mark.parametrize(
    ("old", "new", "is_edit"),
    [
        ("at_least: 30", "at_least: 31", True),
        ("time: ts", "time: start", True),
        ("in: [flow]", "in: [dns]", True),
        ("ge: 5", "gt: 5", True),
        ("[5353, 123]", "[123, 5353.0]", False),
        ("01:00:00+01:00", "00:00:00Z", False),
        ("level: medium", "level: high", False),
    ],
)
def test_what_can_change_a_verdict_or_an_alert_is_an_edit(old, new, is_edit, tmp_path):
    text = render(replace(load(tmp_path, POLICY), standing="proved"), "yaml")
    assert old in text
    assert load(tmp_path, text.replace(old, new)).standing == ("edited" if is_edit else "proved")


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("192.168.0.0/16", "192.168.1.1/16", 12, "Write 192.168.0.0/16, or 192.168.1.1 for"),
        ("192.168.0.0/16", "192.168.0.0/33", 12, "is not a subnet"),
        ("192.168.0.0/16", "192.168.00.0/16", 12, "is not a subnet"),
        ("[.example.org]", "[]", 13, "lists nothing"),
        ("[.example.org]", '["*.example.org"]', 13, "no wildcards"),
        ("[.example.org]", '[""]', 13, "cannot be empty"),
        ("[5353, 123]", "[http]", 14, "must be a finite number"),
        ("ge: 5", "ge: 5, gt: 5", 15, "either gt or ge"),
        ("ge: 5", "gte: 5", 15, "Did you mean 'ge'"),
        ("ge: 5", "not_in: [7]", 15, "put another rule before it"),
        ("2026-04-01", "2026-04-31", 16, "must be a date"),
        ("2026-04-01", "1775001600000", 16, "Unix seconds"),
        ("at_least: 30", "at_least: 0", 18, "1 or more"),
        (", every: 3600", "", 4, "needs the key 'every'"),
        ("level: medium", "level: severe", 6, "one of informational"),
    ],
)
def test_a_mistake_is_named_with_its_line(old, new, line, message, tmp_path):
    with pytest.raises(InputError, match=message) as raised:
        load(tmp_path, POLICY.replace(old, new))
    assert raised.value.line == line


@given(seed=st.integers())
def test_any_policy_reads_back_the_same(seed, tmp_path_factory):
    policy = random_policy(seed)
    text = render(policy, "yaml")
    read = load(tmp_path_factory.mktemp("policy"), text)
    assert (read.fingerprint, render(read, "yaml")) == (policy.fingerprint, text)


def test_only_a_tree_with_where_needs_the_second_format(tmp_path):
    tree = random_tree(seed=0)
    scoped = replace(tree, schema=replace(tree.schema, where=(one_of("service", "dns"),)))
    for model, version in ((tree, 1), (scoped, 2)):
        (tmp_path / "tree.json").write_text(text := render_tree_json(model))
        assert json.loads(text)["format"] == f"rulegen-tree/{version}"
        assert store.load_tree(tmp_path) == model


def test_a_field_map_reaches_where_and_alerts(tmp_path):
    names = {"kind": "event.kind", "src": "source.ip", "port": "destination.port", "ts": "time"}
    text = render(load(tmp_path, POLICY), "yaml", ExportOptions(field_map=names))
    renamed = load(tmp_path, text)
    assert (renamed.schema.where[0].feature, renamed.alerts.time) == ("event.kind", "time")
    threshold = renamed.threshold(renamed.rules[0])
    assert (threshold.by, threshold.distinct) == (("source.ip", "dst"), "destination.port")
