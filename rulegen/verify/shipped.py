"""Running the `rules.py` and `rules.sql` that were shipped, as their users would."""

import json
import sqlite3
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import chain
from pathlib import Path

import numpy as np

from rulegen.findings.verification import Mismatch, Run
from rulegen.model import Column, Numbers, Rows, RuleSet, Value
from rulegen.model.documents import json_record
from rulegen.verify.edges import edge_records

Table = Mapping[str, Sequence[Value]]
"""Cells by feature name. There is at least one column."""

_CHILD = """
import json, runpy, sys
answers, sys.stdout = sys.stdout, sys.stderr
classify = runpy.run_path(sys.argv[1])["classify"]
table = json.load(sys.stdin)
json.dump([classify(dict(zip(table, row))) for row in zip(*table.values())], answers)
"""


def run_exports(folder: Path, policy: RuleSet, batches: Iterable[Rows]) -> tuple[Run, ...]:
    """Run each of the files that the folder has on the rows, and then on edge records."""
    engines = {"rules.py": _run_python, "rules.sql": _run_sql}
    edges = Rows.of_records(policy.used_features, edge_records(policy))
    runs = [Run(file, edge_records=edges.size) for file in engines if (folder / file).is_file()]
    for rows in chain(batches, [edges]):
        table = {name: _cells(column) for name, column in rows.columns.items()}
        expected = policy.verdicts(rows).tolist()
        table = table or {"x": [None] * rows.size}
        working = [run for run in runs if run.error is None]
        with ThreadPoolExecutor() as pool:
            answers = [pool.submit(engines[run.file], folder / run.file, table) for run in working]
        for run, answer in zip(working, answers, strict=True):
            try:
                given = answer.result()
            except _RunError as error:
                run.error = str(error)
            else:
                run.rows += 0 if rows is edges else rows.size
                _compare(run, rows, expected, given)
    return tuple(runs)


def _compare(run: Run, rows: Rows, expected: Sequence[str], given: Sequence[object]) -> None:
    if len(given) != rows.size:
        run.error = f"it gave {len(given):,} verdicts for {rows.size:,} rows"
    elif wrong := [row for row, verdict in enumerate(given) if verdict != expected[row]]:
        row = wrong[0]
        said = given[row] if isinstance(given[row], str | int | None) else repr(given[row])
        first = Mismatch(json_record(rows.record(row)), expected[row], said)
        run.mismatches += len(wrong)
        run.example = run.example or first


def _cells(column: Column) -> list[Value]:
    if isinstance(column, Numbers):
        return list(np.where(column.is_missing(), np.array(None), column.values))
    return list(column.cells())


class _RunError(Exception):
    """The file failed, and this is what it said."""


def _run_python(path: Path, table: Table) -> list[object]:
    """In a process of its own, with nothing but the standard library to import."""
    command = [sys.executable, "-I", "-S", "-B", "-X", "utf8", "-c", _CHILD, str(path)]
    child = subprocess.run(
        command, input=json.dumps(table), capture_output=True, encoding="utf-8", errors="replace"
    )
    try:
        return list(json.loads(child.stdout))
    except ValueError:
        complaint = child.stderr.splitlines() or [f"it ended with status {child.returncode}"]
        raise _RunError(complaint[-1]) from None


def _run_sql(path: Path, table: Table) -> list[object]:
    """In SQLite, over a table `flows` in memory. The query can write nothing."""
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in table)
    insert = f"INSERT INTO flows VALUES ({', '.join('?' * len(table))})"
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(f"CREATE TABLE flows ({names})")
            database.executemany(insert, zip(*table.values(), strict=True))
            database.execute("PRAGMA query_only = ON")
            database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            return [row[0] for row in database.execute(path.read_bytes().decode())]
    except (sqlite3.Error, ValueError) as error:
        raise _RunError(str(error)) from None
