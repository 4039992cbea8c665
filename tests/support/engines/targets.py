"""Every way to run a policy, behind one call: a table in, a verdict for each row out."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rulegen.render import render
from rulegen.render.options import ExportOptions
from tests.support.commands import run
from tests.support.engines import sigma
from tests.support.python_export import exported

ROW = "row_position"


def numbered(table):
    return table.append_column(ROW, pa.array(range(table.num_rows), pa.int64()))


def typed_table(features, records):
    kinds = {"number": pa.float64(), "time": pa.float64(), "category": pa.string()}
    return pa.Table.from_pylist(records, pa.schema((f.name, kinds[f.type]) for f in features))


def verdicts_of_matches(policy, row_count, matches):
    """From each rule's verdict and rows. Rules that are safe alone never disagree on a row."""
    found = {}
    for verdict, rows in matches:
        for row in rows:
            assert found.setdefault(row, verdict) == verdict
    return [found.get(row, policy.default) for row in range(row_count)]


@dataclass
class Apply:
    folder: object

    def verdicts(self, policy, table):
        rules, flows, out = (self.folder / n for n in ("rules.yaml", "in.parquet", "out.parquet"))
        rules.write_text(render(policy, "yaml"), encoding="utf-8")
        pq.write_table(numbered(table), flows)
        run("apply", rules, flows, "-o", out)
        return pq.read_table(out)["verdict"].to_pylist()


class Python:
    def verdicts(self, policy, table):
        return list(map(exported(policy).classify, table.to_pylist()))


@dataclass
class Query:
    engine: object
    dialect: str | None
    typed: bool = False

    def export(self, policy, **options):
        return render(policy, "sql", ExportOptions(self.dialect, typed=self.typed, **options))

    def alerts(self, policy, table, **options):
        """Dicts, as `rules.py` gives them. The table may be a list of records."""
        self.engine.load(table if isinstance(table, pa.Table) else pa.Table.from_pylist(table))
        names, rows = self.engine.query(self.export(policy, alerts=True, **options))
        return [dict(zip(names, row, strict=True)) for row in rows]

    def verdicts(self, policy, table):
        self.engine.load(numbered(table))
        return self.verdicts_from(policy)

    def verdicts_from(self, policy, **options):
        """For a table that the engine has already, whose last column numbers its rows."""
        _, rows = self.engine.query(self.export(policy, **options))
        assert {row[:2] for row in rows} <= set(policy.outcomes)
        return [row[0] for row in sorted(rows, key=lambda row: row[-1])]


class Predicates(Query):
    def predicates(self, policy, **options):
        """Each follows a blank line and a comment."""
        _, *blocks = self.export(policy, predicates=True, **options).split("\n\n-- ")
        return [block.split("\n", 1)[1] for block in blocks]

    def verdicts(self, policy, table):
        self.engine.load(numbered(table))
        numbers = {feature.name for feature in policy.used_features if feature.type == "number"}
        as_text = any(f.name in numbers and f.type == pa.string() for f in table.schema)
        return self.verdicts_from(policy, raw_names=as_text)

    def verdicts_from(self, policy, **options):
        predicates = self.predicates(policy, **options)
        columns = "".join(f", {predicate} AS p{i}" for i, predicate in enumerate(predicates))
        _, rows = self.engine.query(f"SELECT {ROW}{columns} FROM {options.get('table', 'flows')}")
        assert not any(None in row for row in rows)
        matches = [
            (rule.verdict, [row[0] for row in rows if row[column]])
            for column, rule in enumerate(policy.rules, 1)
        ]
        return verdicts_of_matches(policy, len(rows), matches)


@dataclass
class Sigma:
    engine: object

    def verdicts(self, policy, table):
        self.engine.load(numbered(table))
        matches = [
            (rule.custom_attributes["rulegen"]["verdict"], self._rows(query))
            for rule, query in sigma.convert(render(policy, "sigma"), "sqlite", table="flows")
        ]
        return verdicts_of_matches(policy, table.num_rows, matches)

    def _rows(self, query):
        return [row for (row,) in self.engine.query(f"SELECT {ROW} FROM ({query})")[1]]


PORTABLE_ENGINES = ("sqlite", "duckdb", "postgresql")
DIALECTS = (*PORTABLE_ENGINES, "clickhouse", "spark")
QUERIES = (*(f"portable-{engine}" for engine in PORTABLE_ENGINES), *DIALECTS)
PREDICATES = tuple(f"predicates-{name}" for name in QUERIES)
TYPED = tuple(f"typed-{name}" for name in QUERIES)
TYPED_PREDICATES = (
    "typed-predicates-sqlite",
    *(f"typed-{p}" for p in PREDICATES if "portable" in p),
)
"""The other dialects' predicates are typed already."""
# Spark is slow to plan, and its predicates share all but their frame with its query.
READ_TEXT = ("apply", "python", *QUERIES, *(p for p in PREDICATES if p != "predicates-spark"))
EVERY_TARGET = (*READ_TEXT, "sigma")
EVERY_FORM = (*EVERY_TARGET, "predicates-spark", *TYPED, *TYPED_PREDICATES)


def for_targets(*names):
    """Run a test once for each of these, which it gets as the fixture `target`."""
    engines = {name: name.split("-")[-1] for name in names}
    cases = [pytest.param(n, marks=pytest.mark.xdist_group(e)) for n, e in engines.items()]
    return pytest.mark.parametrize("target", cases, indirect=True)


def open_target(name, fixture):
    match name.split("-"):
        case ["apply"]:
            return Apply(fixture("tmp_path"))
        case ["python"]:
            return Python()
        case ["sigma"]:
            return Sigma(fixture("sqlite_engine"))
        case [*kinds, engine]:
            kind = Predicates if "predicates" in kinds else Query
            return kind(
                fixture(f"{engine}_engine"),
                None if "portable" in kinds else engine,
                "typed" in kinds,
            )
