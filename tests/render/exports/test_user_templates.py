"""A user's template either writes each kind of test or is stopped."""

from dataclasses import replace
from pathlib import Path

import pytest

from rulegen.errors import InputError
from rulegen.model import Alert, Alerts, Bound, Feature, NumberSet, Range, Rule, Subnets, Suffixes
from rulegen.render.options import ExportOptions
from rulegen.render.targets.user_template import render_user_template
from tests.support.conditions import above, one_of
from tests.support.data import ROOT
from tests.support.engines.sql import SQLite
from tests.support.policies import policy

FEATURES = (Feature("host", "category"), Feature("port", "number"), Feature("ts", "time"))
MARCH = Bound("gt", 1772323200.0, "2026-03-01T00:00:00Z")
WRITTEN = {
    "cidr": Subnets(feature="host", values=("10.0.0.0/8",), missing=False),
    "not_endswith": Suffixes(feature="host", values=(".org",), negated=True, missing=False),
    "in": NumberSet(feature="port", values=(53.0,), missing=False),
    "ge": Range.of("port", Bound("ge", 5.0), Bound("le", 9.0), missing=False),
    "gt": Range.of("ts", MARCH, missing=False),
}
TWO_TYPES = "{% if c.type == 'number' %}{{ c.gt }} {{ c.le }}{% else %}{{ c['in'] }}{% endif %};"


def filled(each_condition, *conditions, **settings):
    template = "{% for c in rules[0].conditions %}" + each_condition + "{% endfor %}"
    rules = policy(FEATURES, Rule(conditions, "attack", "r-1"), **settings)
    return render_user_template(rules, template, Path("mine.j2"), ExportOptions())


@pytest.mark.parametrize("key", WRITTEN)
def test_a_template_that_would_drop_a_test_is_stopped(key):
    with pytest.raises(InputError, match=f"Rule r-1 .*`{key}`"):
        filled(TWO_TYPES, WRITTEN[key])


@pytest.mark.parametrize(
    ("key", "names", "expected"),
    [
        ("cidr", "c.cidr[0], c.in", "('10.0.0.0/8', None)"),
        ("not_endswith", "c['not_endswith']", "['.org']"),
        ("in", "c.in, c.type", "([53.0], 'number')"),
        ("ge", "c.gt, c.ge, c.le", "(None, 5.0, 9.0)"),
        ("gt", "c.gt, c.dates.gt", "(1772323200.0, '2026-03-01T00:00:00Z')"),
        ("cidr", "'10.0.0.0/8' in c.text", "True"),
    ],
)
def test_each_test_as_it_was_written(key, names, expected):
    assert filled(f"{{{{ {names} }}}}", WRITTEN[key]) == expected


def test_where_is_among_each_rules_conditions():
    assert filled(TWO_TYPES, above("port", 5), where=(one_of("host", "a"),)) == "['a'];5.0 None;"


def test_a_rules_threshold():
    rules = policy(FEATURES, Rule((), "attack", alert=Alert(30, "port")), Rule((), "normal"))
    rules = replace(rules, alerts=Alerts("ts", ("src",), 60))
    template = "{% set t = rules[0].threshold %}{{ t.by, t.distinct, rules[1].threshold }}"
    options = ExportOptions(field_map={"port": "dst"})
    assert render_user_template(rules, template, Path("t"), options) == "(['src'], 'dst', None)"


def test_the_example_lists_every_kind_of_test():
    rules = policy(FEATURES, *(Rule((condition,), "attack") for condition in WRITTEN.values()))
    example = ROOT / "examples/catalogue.sql.j2"
    engine = SQLite()
    engine.connection.executescript(
        render_user_template(rules, example.read_text(), example, ExportOptions())
    )
    _, rows = engine.query("SELECT tests FROM rule_conditions")
    assert rows == [("cidr",), ("not_endswith",), ("in",), ("ge le",), ("gt",)]
