"""A dotted name is a field of a struct, a key of some JSON, or a column of its own."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rulegen.model import Feature, Rule
from tests.support.conditions import above, one_of
from tests.support.data import public_file
from tests.support.engines.targets import (
    QUERIES,
    ROW,
    for_targets,
    numbered,
)
from tests.support.policies import policy
from tests.support.python_export import exported

FEATURES = (Feature("flow.bytes", "number"), Feature("flow.tcp.state", "category"))
RULE = Rule((above("flow.bytes", 5), one_of("flow.tcp.state", "new")), "attack")
FLOWS = [
    {"bytes": 9, "tcp": {"state": "new"}},
    {"bytes": 1, "tcp": {"state": "new"}},
    {"bytes": 9, "tcp": None},
    None,
]
VERDICTS = ["attack", "normal", "normal", "normal"]


def open_structs(target, tmp_path):
    pq.write_table(numbered(pa.table({"flow": FLOWS})), tmp_path / "nested.parquet")
    target.engine.open_parquet(tmp_path / "nested.parquet", "nested")


@for_targets("duckdb", "typed-duckdb", "clickhouse")
def test_structs_need_no_option(target, tmp_path):
    open_structs(target, tmp_path)
    rules = policy(FEATURES, RULE)
    assert target.verdicts_from(rules, table="nested") == VERDICTS
    names, _ = target.engine.query(target.export(rules, table="nested"))
    assert names == ["verdict", "rule", "flow", ROW]


@for_targets("spark", "predicates-spark", "predicates-duckdb")
def test_structs_are_expected_of_suricata(target, tmp_path):
    open_structs(target, tmp_path)
    rules = policy(FEATURES, RULE, logsource="suricata/eve")
    assert target.verdicts_from(rules, table="nested") == VERDICTS


@for_targets("portable-duckdb", "duckdb", "clickhouse", "predicates-duckdb", "spark")
def test_structs_on_request(target, tmp_path):
    open_structs(target, tmp_path)
    assert target.verdicts_from(policy(FEATURES, RULE), table="nested", nested=True) == VERDICTS


@for_targets(
    "sqlite",
    "postgresql",
    "typed-postgresql",
    "predicates-postgresql",
    "portable-sqlite",
    "portable-postgresql",
)
def test_json_on_request(target):
    target.engine.load(numbered(pa.table({"flow": list(map(json.dumps, FLOWS))})))
    if "psycopg" in type(target.engine.connection).__module__:
        target.engine.run("ALTER TABLE flows ALTER flow TYPE jsonb USING flow::jsonb")
    assert target.verdicts_from(policy(FEATURES, RULE), nested=True) == VERDICTS


@for_targets(*QUERIES, "predicates-duckdb", "predicates-spark")
@pytest.mark.parametrize(("logsource", "nested"), [(None, None), ("suricata/eve", False)])
def test_flat_names_beside_a_column_with_their_first_part(target, logsource, nested):
    table = {"flow": ["a", "b"], "flow.bytes": [9, 1], "flow.tcp.state": ["new", "new"]}
    target.engine.load(numbered(pa.table(table)))
    rules = policy(FEATURES, RULE, logsource=logsource)
    assert target.verdicts_from(rules, nested=nested) == VERDICTS[:2]


@for_targets("duckdb", "typed-duckdb")
def test_suricatas_own_log_in_duckdb(target):
    log = public_file("suricata/eve.json")
    features = [Feature("flow.bytes_toserver", "number"), Feature("event_type", "category")]
    big = Rule((above("flow.bytes_toserver", 500),), "attack")
    rules = policy(features, big, where=(one_of("event_type", "flow"),))
    target.engine.run(f"CREATE OR REPLACE VIEW eve AS FROM read_json('{log}', sample_size = -1)")
    _, rows = target.engine.query(f"SELECT verdict FROM ({target.export(rules, table='eve')})")
    assert ("attack",) in rows
    events = map(json.loads, log.read_text(encoding="utf-8").splitlines())
    assert [verdict for (verdict,) in rows] == list(map(exported(rules).classify, events))
