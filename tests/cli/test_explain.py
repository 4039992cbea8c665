import json

import pytest

import rulegen
from tests.support.alerts import alerting_policy, alerting_records
from tests.support.commands import run
from tests.support.python_export import exported
from tests.support.tables import save

POLICY = """
format: rulegen/2
default: benign
features: {kind: {type: category}, port: {type: number}, bytes: {type: number}}
where: [{feature: kind, in: [flow]}]
alerts: {time: ts, by: [src], every: 60}
rules:
  - {id: telnet, if: [{feature: port, in: [23]}, {feature: bytes, le: 10}], then: scan}
  - id: upload
    if: [{feature: port, gt: 1000}, {feature: bytes, ge: 500}]
    then: theft
    alert: {at_least: 5}
"""
ALLOW = (
    "rules: [{id: ours, note: Backups., if: [{feature: src, cidr: [10.0.0.0/8]}], then: benign}]"
)
ROWS = """uid,kind,src,port,bytes
hit,flow,1.1.1.1,2000,900
near,flow,1.1.1.1,2000,480.3
own,flow,10.0.0.1,2000,900
other,dns,1.1.1.1,2000,unread
gap,flow,1.1.1.1,23,
"""


@pytest.fixture
def explain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for text, name in ((POLICY, "rules.yaml"), (ROWS, "rows.csv"), (ALLOW, "allow.yaml")):
        save(tmp_path, text, name)
    return lambda *options, **how: run("explain", "rules.yaml", "rows.csv", *options, **how)


def test_a_hit_shows_each_condition_beside_its_value(explain):
    assert explain("--where", "uid=hit", "--keep", "uid").stdout == (
        "rows.csv:2, uid = hit: theft\n"
        "  Rule upload matches:\n"
        "    yes  port > 1000   is 2000\n"
        "    yes  bytes >= 500  is 900\n"
        "  An alert takes 5 hits for one src in 1 minute.\n"
    )


def test_a_row_that_is_not_flagged_shows_the_nearest_rule(explain):
    printed = explain("--where", "uid=near").stdout
    assert "The nearest rule is upload, for theft" in printed
    assert "NO   bytes >= 500  is 480.3, off by 19.7\n" in printed
    (gap,) = json.loads(explain("--where", "uid=gap", "--json").stdout)
    tests = [(c["value"], c["holds"], c["missed_by"]) for c in gap["nearest"]["conditions"]]
    assert (gap["nearest"]["rule"], tests) == ("telnet", [(23, True, None), (None, False, None)])


def test_an_allowed_row_says_what_it_would_have_been(explain):
    printed = explain("--where", "uid=own", "--overrides", "allow.yaml").stdout
    assert printed.startswith("rows.csv:4: benign\n  Override ours matches:")
    assert "Note: Backups.\n  Otherwise it would be theft, by rule upload:" in printed


def test_picking_rows_keeps_the_policys_where_unless_it_names_that_column(explain):
    assert "NO  kind is flow  is dns" in explain("--where", "uid=other").stdout
    assert "'unread' is not a number" in explain("--where", "kind=dns", status=2).stderr


def test_verdicts_and_rules_are_those_of_apply(explain):
    rows = json.loads(explain("--json", "--overrides", "allow.yaml").stdout)
    applied = rulegen.apply("rules.yaml", "rows.csv", overrides="allow.yaml")
    assert [(row["verdict"], row["rule"]) for row in rows] == applied.rows()


def test_the_limit_is_said_and_a_row_that_is_not_there_is_an_error(explain):
    cut = explain("--limit", 2, "--json")
    assert (len(json.loads(cut.stdout)), "Stopped after 2 rows" in cut.stderr) == (2, True)
    assert not explain("--limit", 5).stderr
    assert "No row passes --where uid=nobody" in explain("--where", "uid=nobody", status=2).stderr


def test_rules_py_gives_the_same_reasons():
    policy, records = alerting_policy(), alerting_records(200)
    why = exported(policy).why
    for record, row in zip(records, rulegen.explain(policy, records).summary(), strict=True):
        assert {"file": row["file"], "line": row["line"], **why(record)} == row
