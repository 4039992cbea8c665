"""The exported SQL in each engine, with the tests' own executors."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import click
import polars as pl
import pytest

from benchmarks.markdown import Row, duration, print_table, rows_for
from benchmarks.measure import AbsentError, call, race
from benchmarks.subjects import rounds_option, scratch, table_option, table_rows, trained
from benchmarks.tables import Pair
from rulegen.pipeline.export import export
from tests.support.engines import servers, sql


@contextmanager
def _spark(folder: Path) -> Iterator[sql.Engine]:
    with servers.spark_session(folder / "warehouse") as session:
        yield sql.Spark(session, folder)


_ENGINES: dict[str, Callable[[Path], AbstractContextManager[sql.Engine]]] = {
    "sqlite": lambda _: nullcontext(sql.SQLite()),
    "duckdb": lambda _: nullcontext(sql.DuckDB(pytest.importorskip("duckdb"))),
    "postgresql": lambda _: servers.postgresql(),
    "clickhouse": servers.clickhouse,
    "spark": _spark,
}
_RUN_PORTABLE_SQL = ("sqlite", "duckdb", "postgresql")


@click.command()
@table_option("kdd")
@rounds_option(2)
@click.option("--engine", "names", type=click.Choice(_ENGINES), multiple=True, default=(*_ENGINES,))
def engines(tables: Sequence[str], rounds: int, names: Sequence[str]) -> None:
    """Rows a second of the exported SQL, in each engine."""

    def rows(files: Pair) -> Iterator[Row]:
        return rows_for({name: name for name in names}, lambda name: _rows(name, files, rounds))

    header = ["table", "engine", "SQL", "time", "rows a second"]
    print_table(header, table_rows(tables, rows), "Counting verdicts in SQL")


def _rows(name: str, files: Pair, rounds: int) -> Iterator[Row]:
    rules = trained(files).rules
    used = [feature.name for feature in rules.used_features]
    frame = pl.read_csv(files.train, infer_schema_length=None, columns=used)
    expected = Counter(rules.predict(frame).tolist())
    queries = {"portable": export(rules, "sql")} if name in _RUN_PORTABLE_SQL else {}
    queries["its dialect"] = export(rules, "sql", dialect=name)
    queries["its dialect, typed"] = export(rules, "sql", dialect=name, typed=True)
    try:
        with scratch() as folder, _ENGINES[name](folder) as engine:
            engine.load(frame.to_arrow(compat_level=pl.CompatLevel.oldest()))
            works = {kind: call(_count, engine, query, expected) for kind, query in queries.items()}
            costs = race(works, rounds)
    except pytest.skip.Exception as absent:
        raise AbsentError(absent.msg) from None
    for kind, cost in costs.items():
        yield [kind, duration(cost), f"{len(frame) / cost.seconds:,.0f}"]


def _count(engine: sql.Engine, query: str, expected: Counter[str]) -> None:
    _, counts = engine.query(f"SELECT verdict, count(*) FROM (\n{query}\n) AS q GROUP BY verdict")
    if dict(counts) != expected:
        raise ValueError("the engine's verdicts are not the policy's")
