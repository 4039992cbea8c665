"""`rulegen inspect`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click
import cloup

from rulegen.cli.console import clear_status
from rulegen.cli.reading import column_options, reading_options, take_options
from rulegen.progress import log

if TYPE_CHECKING:
    from rulegen.pipeline.inspect import Inspection
    from rulegen.table import ColumnDescription


@cloup.command()
@cloup.argument("data", nargs=-1, required=True)
@cloup.option("--json", "as_json", is_flag=True, help="Print JSON.")
@reading_options
@column_options
def inspect(data: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Show each column as `train` would read it, and the class balance.

    \b
    Example:
      rulegen inspect flows.csv
      rulegen inspect eve.json --where event_type=flow --json
    """
    from rulegen.pipeline.inspect import inspect as inspect_table
    from rulegen.table import ColumnOptions, ReadOptions

    reading, columns = take_options(ReadOptions, options), take_options(ColumnOptions, options)
    found = inspect_table(data, reading, columns)
    clear_status()
    if as_json:
        click.echo(json.dumps(asdict(found), indent=2))
        return
    click.echo(_described(found))
    for notice in found.notices:
        if notice.kind != "left-out":  # the table has said so
            log.warning(notice.message)


def _described(found: Inspection) -> str:
    from rulegen.render.wording import counted, percent

    size = f"{counted(found.rows, 'row')}, {counted(len(found.columns), 'column')}"
    columns = _table(
        ("column", "type", ">missing", ">distinct", "role"), map(_cells, found.columns)
    )
    if not found.classes:
        return f"{size}\n\n{columns}\n\nNo label was found. If there is one, name it with --label."
    labelled = sum(found.classes.values())
    balance = (
        (name, f"{rows:,}", percent(rows / labelled), "benign" if name == found.benign else "")
        for name, rows in found.classes.items()
    )
    return f"{size}\n\n{columns}\n\n{_table(('class', '>rows', '>share', ''), balance)}"


def _cells(column: ColumnDescription) -> Sequence[str]:
    from rulegen.render.wording import percent

    note = f"a likely shortcut: {column.shortcut}" if column.shortcut else column.reason
    return (
        column.name,
        column.type or "",
        "" if column.missing is None else percent(column.missing, 1),
        "" if column.distinct is None else f"{column.distinct:,}",
        f"{column.role} ({note})" if note else column.role,
    )


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A line for each row, never wrapped or cut. A heading that starts with > aligns right."""
    from rich.cells import cell_len

    from rulegen.render.wording import printable

    lines = [[h.lstrip(">") for h in headings], *([printable(c) for c in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(cell: str, width: int, heading: str) -> str:
        padding = " " * (width - cell_len(cell))
        return padding + cell if heading.startswith(">") else cell + padding

    return "\n".join("  ".join(map(padded, line, widths, headings)).rstrip() for line in lines)
