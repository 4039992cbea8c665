"""Running the `rules.py` and `rules.sql` that were shipped, as their users would."""

import json
import sqlite3
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from rulegen.model import Value

Table = Mapping[str, Sequence[Value]]
"""Cells by feature name. There is at least one column."""

_CHILD = """
import json, runpy, sys
answers, sys.stdout = sys.stdout, sys.stderr
classify = runpy.run_path(sys.argv[1])["classify"]
table = json.load(sys.stdin)
json.dump([classify(dict(zip(table, row))) for row in zip(*table.values())], answers)
"""


class RunError(Exception):
    """The file did not give a verdict for each row."""


def run_python(path: Path, table: Table) -> list[object]:
    """In a process of its own, with nothing but the standard library to import."""
    command = [sys.executable, "-I", "-S", "-B", "-X", "utf8", "-c", _CHILD, str(path)]
    child = subprocess.run(
        command, input=json.dumps(table), capture_output=True, encoding="utf-8", errors="replace"
    )
    try:
        return _one_for_each_row(json.loads(child.stdout), table)
    except ValueError:
        complaint = child.stderr.splitlines() or [f"it ended with status {child.returncode}"]
        raise RunError(complaint[-1]) from None


def run_sql(path: Path, table: Table) -> list[object]:
    """In SQLite, over a table `flows` in memory. The query can write nothing."""
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in table)
    insert = f"INSERT INTO flows VALUES ({', '.join('?' * len(table))})"
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(f"CREATE TABLE flows ({names})")
            database.executemany(insert, zip(*table.values(), strict=True))
            database.execute("PRAGMA query_only = ON")
            database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            verdicts = [row[0] for row in database.execute(path.read_bytes().decode())]
    except (sqlite3.Error, ValueError) as error:
        raise RunError(str(error)) from None
    return _one_for_each_row(verdicts, table)


def _one_for_each_row(verdicts: list[object], table: Table) -> list[object]:
    rows = len(next(iter(table.values())))
    if len(verdicts) != rows:
        raise RunError(f"it gave {len(verdicts):,} verdicts for {rows:,} rows")
    return verdicts
