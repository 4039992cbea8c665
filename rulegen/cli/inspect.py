"""`rulegen inspect`."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import click
import cloup

from rulegen.cli.console import clear_status
from rulegen.cli.reading import column_options, reading_options, take_options
from rulegen.progress import log

if TYPE_CHECKING:
    from rulegen.findings.inspection import ColumnDescription, Inspection


@cloup.command()
@cloup.argument("data", nargs=-1, required=True)
@cloup.option("--json", "as_json", is_flag=True, help="Print JSON.")
@reading_options
@column_options
def inspect(data: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Show each column as `train` would read it, its gain at the root, and the class balance.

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
        click.echo(json.dumps(found.summary(), indent=2))
        return
    click.echo(_described(found))
    for notice in found.notices:
        if notice.kind != "left-out":  # the table has said so
            log.warning(notice.message)


def _described(found: Inspection) -> str:
    from rulegen.render.columns import aligned
    from rulegen.render.wording import counted, percent

    size = f"{counted(found.rows, 'row')}, {counted(len(found.columns), 'column')}"
    gains = (">gain", ">gain ratio", ">Gini decrease") if found.gains else ()
    columns = aligned(
        ("column", "type", ">missing", ">distinct", *gains, "role"),
        (_cells(found, column) for column in found.columns),
    )
    if not found.classes:
        return f"{size}\n\n{columns}\n\nNo label was found. If there is one, name it with --label."
    if found.gains:
        size += f"; the label has entropy {found.gains.entropy:.3f} and Gini {found.gains.gini:.3f}"
    labelled = sum(found.classes.values())
    balance = (
        (name, f"{rows:,}", percent(rows / labelled), "benign" if name == found.benign else "")
        for name, rows in found.classes.items()
    )
    return f"{size}\n\n{columns}\n\n{aligned(('class', '>rows', '>share', ''), balance)}"


def _cells(found: Inspection, column: ColumnDescription) -> list[str]:
    from rulegen.render.wording import percent

    note = f"a likely shortcut: {column.shortcut}" if column.shortcut else column.reason
    gains = ["", "", ""] if found.gains else []
    if own := found.gain_of(column):
        gains = [f"{figure:.3f}" for figure in (own.gain, own.gain_ratio, own.gini_decrease)]
    return [
        column.name,
        column.type or "",
        "" if column.missing is None else percent(column.missing, 1),
        "" if column.distinct is None else f"{column.distinct:,}",
        *gains,
        f"{column.role} ({note})" if note else column.role,
    ]
