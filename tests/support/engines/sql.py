"""One small executor for each SQL engine: load an Arrow table as `flows`, run a query."""

import sqlite3
from datetime import date, time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

ZONE = "Asia/Kolkata"
"""The engines' own time zone, which must change nothing."""


def quoted(name, quote='"'):
    return quote + name.replace(quote, quote * 2) + quote


def column_type(arrow_type):
    if pa.types.is_decimal(arrow_type):
        return f"DECIMAL({arrow_type.precision}, {arrow_type.scale})"
    if pa.types.is_integer(arrow_type):
        return "BIGINT" if arrow_type.bit_width == 64 else "INTEGER"
    if pa.types.is_timestamp(arrow_type):
        return "TIMESTAMP WITH TIME ZONE" if arrow_type.tz else "TIMESTAMP"
    if pa.types.is_temporal(arrow_type):
        return "DATE" if pa.types.is_date(arrow_type) else "TIME"
    names = {pa.float32(): "REAL", pa.float64(): "DOUBLE PRECISION", pa.bool_(): "BOOLEAN"}
    return names.get(arrow_type, "TEXT")


def rows_of(table):
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


class Engine:
    """`load(table, name)` replaces a table. `query(sql)` gives the column names and the rows."""

    def create(self, table, name):
        columns = ", ".join(f"{quoted(f.name)} {column_type(f.type)}" for f in table.schema)
        self.run(f"DROP TABLE IF EXISTS {quoted(name)}")
        self.run(f"CREATE TABLE {quoted(name)} ({columns})")

    def run(self, sql):
        self.connection.execute(sql)

    def query(self, sql):
        cursor = self.connection.execute(sql)
        return [column[0] for column in cursor.description], cursor.fetchall()


class SQLite(Engine):
    Error = sqlite3.Error

    def __init__(self, path=":memory:"):
        self.connection = sqlite3.connect(path, isolation_level=None)

    def load(self, table, name="flows"):
        self.create(table, name)
        as_text = Decimal | date | time
        rows = ([str(v) if isinstance(v, as_text) else v for v in row] for row in rows_of(table))
        slots = ", ".join("?" * table.num_columns)
        self.connection.executemany(f"INSERT INTO {quoted(name)} VALUES ({slots})", rows)


class DuckDB(Engine):
    def __init__(self, duckdb):
        self.connection, self.Error = duckdb.connect(), duckdb.Error
        self.run(f"SET TimeZone = '{ZONE}'")

    def load(self, table, name="flows"):
        self.create(table, name)
        self.connection.from_arrow(table).insert_into(quoted(name))

    def open_parquet(self, path, name):
        self.run(f"CREATE OR REPLACE VIEW {name} AS FROM read_parquet('{path}')")


class PostgreSQL(Engine):
    def __init__(self, connection):
        self.connection, self.Error = connection, connection.Error
        self.run(f"SET TimeZone = '{ZONE}'")

    def load(self, table, name="flows"):
        self.create(table, name)
        with self.connection.cursor().copy(f"COPY {quoted(name)} FROM STDIN") as copy:
            for row in rows_of(table):
                copy.write_row(row)


class FromParquet(Engine):
    """Columns are renamed on the way in, since not every name survives a Parquet reader."""

    def load(self, table, name="flows"):
        self.loads += 1
        path = self.folder / f"{self.loads}.parquet"
        pq.write_table(table.rename_columns([f"c{i}" for i in range(table.num_columns)]), path)
        self.load_renamed(path, table.column_names, name)


class ClickHouse(FromParquet):
    Error = RuntimeError

    def __init__(self, session, folder):
        self.session, self.folder, self.loads = session, folder, 0
        for limit in ("max_query_size", "max_ast_elements", "max_expanded_ast_elements"):
            self.run(f"SET {limit} = 100000000")
        self.run(f"SET session_timezone = '{ZONE}'")

    def run(self, sql):
        self.session.query(sql)

    def load_renamed(self, path, columns, name):
        names = (quoted(column.replace("\\", "\\\\")) for column in columns)
        renamed = ", ".join(f"c{i} AS {column}" for i, column in enumerate(names))
        select = f"SELECT {renamed} FROM file('{path}', Parquet)"
        self.run(f"CREATE OR REPLACE TABLE {quoted(name)} ENGINE = Memory AS {select}")

    def open_parquet(self, path, name):
        self.run(f"CREATE OR REPLACE VIEW {name} AS SELECT * FROM file('{path}', Parquet)")

    def query(self, sql):
        table = self.session.query(sql, "ArrowTable")
        return table.column_names, list(rows_of(table))


class Spark(FromParquet):
    def __init__(self, session, folder):
        from py4j.protocol import Py4JJavaError
        from pyspark.errors import PySparkException

        self.session, self.folder, self.loads = session.newSession(), folder, 0
        self.session.conf.set("spark.sql.session.timeZone", ZONE)
        self.Error = (PySparkException, Py4JJavaError)

    def run(self, sql):
        self.session.sql(sql)

    def load_renamed(self, path, columns, name):
        self.session.read.parquet(str(path)).toDF(*columns).createOrReplaceTempView(
            quoted(name, "`")
        )

    def open_parquet(self, path, name):
        self.session.read.parquet(str(path)).createOrReplaceTempView(name)

    def query(self, sql):
        frame = self.session.sql(sql)
        return frame.columns, list(map(tuple, frame.collect()))
