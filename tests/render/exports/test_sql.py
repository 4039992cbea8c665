"""What is particular to SQL: the query's shape, its options, and each engine's traps."""

import math
import random
import shutil
import sqlite3
import subprocess
from dataclasses import replace
from datetime import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rulegen
from rulegen.errors import InputError
from rulegen.model import Feature, Range, Rule
from rulegen.model.values import MISSING_SPELLINGS, parse_number
from rulegen.render import render
from rulegen.render.options import ExportOptions
from rulegen.render.targets.sql import sql_predicates
from rulegen.render.targets.sql.numbers import sqlite_literal
from rulegen.render.wording import claim
from tests.support.commands import run
from tests.support.conditions import above, at_most, one_of
from tests.support.data import FLOWS, public_file
from tests.support.engines.sql import DuckDB, PostgreSQL, SQLite
from tests.support.engines.targets import (
    DIALECTS,
    PORTABLE_ENGINES,
    PREDICATES,
    QUERIES,
    TYPED,
    TYPED_PREDICATES,
    for_targets,
    numbered,
)
from tests.support.models import random_rules
from tests.support.policies import flow_policy, policy

BYTES = Feature("bytes", "number")
BIG = policy([BYTES], Rule((above("bytes", 5),), "attack", "big"))
READ_PARQUET = ("portable-duckdb", "duckdb", "clickhouse", "spark")
TWO_ROWS = pa.table({"uid": ["a", "b"], "bytes": [9, 1]})


def sql(rules, **options):
    return render(rules, "sql", ExportOptions(**options))


@for_targets(*QUERIES)
def test_the_columns_are_verdict_rule_and_then_the_tables_own(target):
    target.engine.load(TWO_ROWS)
    assert target.engine.query(target.export(BIG)) == (
        ["verdict", "rule", "uid", "bytes"],
        [("attack", "big", "a", 9), ("normal", None, "b", 1)],
    )


@for_targets("portable-duckdb", "duckdb")
def test_duckdb_keeps_the_order_of_a_large_table(target):
    target.engine.load(pa.table({"bytes": range(150_000)}))
    _, rows = target.engine.query(f"SELECT bytes FROM ({target.export(BIG)})")
    assert rows == [(number,) for number in range(150_000)]


@for_targets(*QUERIES)
def test_a_tables_own_verdict_and_rule_do_not_shadow_ours(target):
    features = [Feature("rule", "number"), Feature("verdict", "category")]
    rules = policy(features, Rule((above("rule", 5), one_of("verdict", "pass")), "attack", "ours"))
    target.engine.load(pa.table({"rule": [9, 1], "verdict": ["pass", "pass"]}))
    names, rows = target.engine.query(target.export(rules))
    assert names[:2] == ["verdict", "rule"]
    assert rows == [("attack", "ours", 9, "pass"), ("normal", None, 1, "pass")]


@for_targets(*(name for name in QUERIES if name != "portable-postgresql"))
def test_nor_do_they_where_training_never_saw_them(target):
    target.engine.load(pa.table({"rule": ["theirs"], "Verdict": ["pass"], "bytes": [9]}))
    assert target.engine.query(target.export(BIG))[1] == [("attack", "big", "theirs", "pass", 9)]


@for_targets(*QUERIES, *PREDICATES)
def test_a_misspelt_column_is_an_error_and_not_a_match(target):
    rules = policy([Feature("c", "category")], Rule((one_of("c", "a", negated=True),), "attack"))
    with pytest.raises(target.engine.Error):
        target.verdicts(rules, TWO_ROWS)


STRAY = ("12kB", "1,000", "infinite", "1.2.3", "10.0.0.1", "2026-03-02", "12d", "none", "1 2")
STRAY += ("--1", "--inf", "1e", "e5", "1e5e5", ".", "+", "1-", "1..2")


@for_targets(*QUERIES, *(name for name in PREDICATES if name != "predicates-spark"))
def test_text_that_is_not_a_number_stops_the_query(target):
    for text in STRAY:
        with pytest.raises(target.engine.Error):
            pytest.fail(f"{text} gave {target.verdicts(BIG, pa.table({'bytes': ['7', text]}))}")


@for_targets(*(name for name in QUERIES if name != "portable-sqlite"))
def test_the_error_shows_the_stray_text(target):
    with pytest.raises(target.engine.Error, match=r"12k[Bb]"):
        target.verdicts(BIG, pa.table({"bytes": ["7", "12kB"]}))


@for_targets(*TYPED, *TYPED_PREDICATES, *(f"predicates-{name}" for name in DIALECTS[1:]))
@pytest.mark.parametrize("text", ["12kB", "7"])
def test_typed_sql_stops_at_any_text_in_a_number_column(target, text):
    """Even in a row that an earlier rule decides."""
    rules = policy([BYTES], Rule((), "scan"), *BIG.rules)
    target.engine.load(numbered(pa.table({"bytes": [text]})))
    with pytest.raises(target.engine.Error):
        target.verdicts_from(rules)


RETYPED = {
    "yes": pa.array([True]),
    "0x0002": pa.array([2]),
    "02": pa.array([2]),
    "1.0": pa.array([1.0]),
    "22:22": pa.array([time(22, 22)]),
}


@for_targets(*QUERIES, "typed-duckdb", "predicates-duckdb", "predicates-portable-sqlite")
def test_a_category_that_the_engine_retyped_stops_the_query_and_is_named(target):
    has_times = isinstance(target.engine, DuckDB | PostgreSQL)
    for category, cells in list(RETYPED.items())[: None if has_times else -1]:
        rules = policy([Feature("flag", "category")], Rule((one_of("flag", category),), "attack"))
        with pytest.raises(target.engine.Error, match="flag"):
            target.verdicts(rules, pa.table({"flag": cells}))


@for_targets("portable-sqlite", "portable-duckdb", "portable-postgresql")
def test_among_words_it_stops_too_but_asks_for_no_newer_sqlite(target):
    history = one_of("history", "F", "ShAD")
    rules = policy([Feature("history", "category")], Rule((history,), "attack"))
    assert "->>" not in target.export(rules)
    assert target.verdicts(rules, pa.table({"history": ["F", "S"]})) == ["attack", "normal"]
    with pytest.raises(target.engine.Error):
        target.verdicts(rules, pa.table({"history": [False]}))


@for_targets(*QUERIES)
def test_true_matches_a_boolean_or_stops_sqlite_which_has_none(target):
    rules = policy([Feature("flag", "category")], Rule((one_of("flag", "true"),), "attack"))
    table = pa.table({"flag": [True, False]})
    if isinstance(target.engine, SQLite):
        with pytest.raises(target.engine.Error, match="flag"):
            target.verdicts(rules, table)
    else:
        assert target.verdicts(rules, table) == ["attack", "normal"]


@for_targets(*READ_PARQUET)
def test_a_list_in_place_of_a_category_stops_the_query(target, tmp_path):
    pq.write_table(numbered(pa.table({"answers": [["a"]]})), tmp_path / "lists.parquet")
    target.engine.open_parquet(tmp_path / "lists.parquet", "from_file")
    rules = policy([Feature("answers", "category")], Rule((one_of("answers", "a"),), "attack"))
    with pytest.raises(target.engine.Error, match=r"answers|Array"):
        target.verdicts_from(rules, table="from_file")


@for_targets(*QUERIES, *PREDICATES[:-1], *TYPED, *TYPED_PREDICATES, "apply", "python")
def test_a_row_that_where_excludes_stops_nothing(target):
    features = [BYTES, Feature("event", "category")]
    rules = policy(features, *BIG.rules, Rule((), "scan"), where=(one_of("event", "flow"),))
    stray = None if getattr(target, "typed", False) else "12kB"
    cells = ["9", stray, "1", "9"] if stray else [9, 9, 1, 9]
    table = pa.table({"bytes": cells, "event": ["flow", "dns", " flow", None]})
    assert target.verdicts(rules, table) == ["attack", "normal", "scan", "normal"]


@for_targets(*PREDICATES)
def test_a_predicate_and_its_negation_part_the_rows_in_a_where(target):
    target.engine.load(pa.table({"bytes": [9, 1, None]}))
    (predicate,) = target.predicates(BIG)
    counts = [
        target.engine.query(f"SELECT count(*) FROM flows WHERE {sign} {predicate.strip()}")[1]
        for sign in ("", "NOT")
    ]
    assert counts == [[(1,)], [(2,)]]


@for_targets(
    *READ_PARQUET, *(f"{form}-{name}" for name in READ_PARQUET for form in ("predicates", "typed"))
)
@pytest.mark.parametrize("small", [[1.0, 1.0], [1.0, 2.0]])
def test_nan_in_a_parquet_file_whose_statistics_leave_it_out(target, small, tmp_path):
    pq.write_table(numbered(pa.table({"bytes": [*small, math.nan]})), tmp_path / "nan.parquet")
    target.engine.open_parquet(tmp_path / "nan.parquet", "from_file")
    rules = policy(
        [BYTES],
        Rule((at_most("bytes", 5),), "small"),
        Rule((above("bytes", 5),), "big"),
        Rule((Range.only_missing("bytes"),), "missing"),
    )
    assert target.verdicts_from(rules, table="from_file") == ["small", "small", "missing"]
    # A WHERE is where engines trust the statistics most.
    options = ExportOptions(target.dialect, typed=target.typed, table="from_file")
    for rows in (
        f"({render(rules, 'sql', options)}) AS q WHERE verdict = 'small'",
        f"from_file WHERE {next(sql_predicates(rules, options))}",
    ):
        assert target.engine.query(f"SELECT count(*) FROM {rows}")[1] == [(2,)]


@for_targets(*(name for name in QUERIES if name != "spark"))
def test_a_view_over_a_table_of_any_name(target):
    target.engine.load(TWO_ROWS, "last week")
    target.engine.run(target.export(BIG, table="last week", view="order"))
    rows = target.engine.query('SELECT verdict, uid FROM "order"')[1]
    target.engine.run('DROP VIEW "order"')
    assert rows == [("attack", "a"), ("normal", "b")]


@for_targets("portable-sqlite", "predicates-portable-sqlite")
def test_a_table_in_a_schema(target):
    target.engine.load(numbered(TWO_ROWS))
    assert target.verdicts_from(BIG, table="main.flows") == ["attack", "normal"]


@for_targets(*(name for name in (*QUERIES, *PREDICATES) if name.endswith("postgresql")))
def test_an_address_in_an_inet_column(target):
    target.engine.load(numbered(pa.table({"host": ["10.0.0.1", "10.0.0.2", None]})))
    target.engine.run("ALTER TABLE flows ALTER host TYPE inet USING host::inet")
    rules = policy([Feature("host", "category")], Rule((one_of("host", "10.0.0.1"),), "scan"))
    assert target.verdicts_from(rules) == ["scan", "normal", "normal"]


@for_targets(*(f"portable-{engine}" for engine in PORTABLE_ENGINES))
def test_a_mask_on_an_address_held_as_text_is_part_of_the_text(target):
    rules = policy([Feature("host", "category")], Rule((one_of("host", "10.0.0.1"),), "scan"))
    table = pa.table({"host": ["10.0.0.1", "10.0.0.1/32"]})
    assert target.verdicts(rules, table) == ["scan", "normal"]


@pytest.fixture(scope="module")
def imported_cic(tmp_path_factory):
    """The raw file as SQLite's shell loads it, with every cell as text, and a policy for it."""
    source = public_file("cic-ids2017/webattacks_sample_10180.csv")
    if not shutil.which("sqlite3"):
        pytest.skip("the sqlite3 shell is not installed")
    database = tmp_path_factory.mktemp("cic") / "flows.db"
    script = f".import --csv '{source}' raw\n"
    script += "CREATE VIEW flows AS SELECT *, rowid - 1 AS row_position FROM raw;"
    subprocess.run(["sqlite3", database], input=script, text=True, check=True, capture_output=True)
    rules = rulegen.train(source).rules
    infinite = Rule((above("Flow Bytes/s", 1e300),), "infinite", "infinite", override=True)
    rules = replace(rules, rules=(infinite, *rules.rules))
    return SQLite(database), rules, rules.predict(source).tolist()


@for_targets("portable-sqlite", "sqlite", "predicates-sqlite")
def test_raw_names_on_a_file_that_sqlite_imported(target, imported_cic):
    target.engine, rules, expected = imported_cic
    assert "infinite" in expected
    assert target.verdicts_from(rules, raw_names=True) == expected


@pytest.mark.parametrize("dialect", [None, *DIALECTS])
@pytest.mark.parametrize("predicates", [False, True])
def test_every_file_carries_the_fingerprint_and_the_claim(dialect, predicates):
    rules = flow_policy(standing="approximate")
    text = sql(rules, dialect=dialect, predicates=predicates, field_map={"port": "dst"})
    assert rules.fingerprint in text
    assert claim(rules) in text


@for_targets(*(f"predicates-portable-{engine}" for engine in PORTABLE_ENGINES))
@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("side", [above, at_most])
def test_a_portable_predicate_reads_words_in_a_number_column(target, side, missing):
    texts = [*MISSING_SPELLINGS, "-nan", "Infinity", "+inf", " -Infinity", "1", "-1", " 9", "1e1"]
    target.engine.load(numbered(pa.table({"bytes": texts})))
    rules = policy([BYTES], Rule((side("bytes", 5, missing=missing),), "attack"))
    assert target.verdicts_from(rules) == [rules.verdict({"bytes": parse_number(t)}) for t in texts]


@pytest.mark.parametrize("dialect", [None, *DIALECTS])
def test_a_typed_predicate_has_no_subquery(dialect):
    assert "SELECT" not in sql(flow_policy(), dialect=dialect, predicates=True, typed=True)


def test_the_demo_is_short():
    rules = rulegen.train(FLOWS).rules
    assert max(len(sql(rules, dialect=dialect)) for dialect in (None, *DIALECTS)) <= 3500
    assert len(sql(rules, dialect="duckdb", typed=True)) <= 1900


@for_targets(*QUERIES)
def test_a_column_may_be_called_true(target):
    rules = policy([Feature("true", "number")], Rule((above("true", 5),), "attack"))
    assert target.verdicts(rules, pa.table({"true": [1, 9]})) == ["normal", "attack"]


def test_one_predicate_is_as_the_file_has_it():
    rules = random_rules(5, most=9)
    lines = sql(rules, predicates=True).splitlines()
    assert list(sql_predicates(rules, ExportOptions())) == lines[-1::-3][: len(rules.rules)][::-1]


def test_a_literal_is_long_only_where_the_short_one_could_be_misread():
    rng = random.Random(0)
    numbers = [380.363664, *(round(rng.uniform(0, 1000), 6) for _ in range(5000))]
    literals = list(map(sqlite_literal, numbers))
    database = sqlite3.connect(":memory:")
    assert [database.execute(f"SELECT {text}").fetchone()[0] for text in literals] == numbers
    assert sum(len(text) > 10 for text in literals) < len(numbers) / 500
    assert [sqlite_literal(number) for number in (28.5, 80, 1e-06)] == ["28.5", "80", "1e-06"]


def two_names(first, second):
    features = [Feature(first, "number"), Feature(second, "number")]
    return policy(features, Rule((above(second, 0),), "attack", "r-1"))


@pytest.mark.parametrize(
    ("dialect", "names", "reason"),
    [
        (None, ("bytes", "Bytes"), "one column in SQLite"),
        ("spark", ("é", "É"), "one column in Spark"),
        ("postgresql", ("脐" * 21 + "a", "脐" * 21 + "b"), "one column in PostgreSQL"),
        ("spark", ("a", "${x}"), "no way to write"),
        (None, ("a", "b\0"), "no way to write"),
    ],
)
def test_a_name_that_the_engine_would_misread_is_refused(dialect, names, reason):
    with pytest.raises(InputError, match=f"Rule r-1 .*{reason}"):
        sql(two_names(*names), dialect=dialect)


def test_a_value_that_sql_cannot_hold_is_refused():
    rules = policy([Feature("c", "category")], Rule((one_of("c", "a\0"),), "attack", "r-1"))
    with pytest.raises(InputError, match=r"Rule r-1 .*no way to write"):
        sql(rules)


@for_targets("postgresql")
def test_long_names_that_stay_apart_work_in_postgresql(target):
    names = ("a" * 62 + "b" * 9, "a" * 62 + "c" * 9)
    rules = policy(
        [Feature(name, "number") for name in names],
        Rule((above(names[0], 0), at_most(names[1], 0)), "attack"),
    )
    assert target.verdicts(rules, pa.table({names[0]: [1], names[1]: [0]})) == ["attack"]


def test_a_view_of_predicates_is_a_usage_error(tmp_path):
    (tmp_path / "rules.yaml").write_text(render(BIG, "yaml"))
    options = ("--format", "sql", "--predicates", "--view", "v")
    assert "--view" in run("export", tmp_path / "rules.yaml", *options, status=2).stderr
