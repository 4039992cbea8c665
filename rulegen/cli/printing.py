"""How a command hands over its result: text or JSON on stdout, and warnings on stderr."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import click
import cloup

from rulegen.cli.console import clear_status
from rulegen.progress import log

if TYPE_CHECKING:
    from rulegen.model import Notice

_PLAIN_FACTS = ("label-rules", "where-kept", "left-out")

json_option = cloup.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
table_output_option = cloup.option(
    "-o",
    "--output",
    metavar="FILE",
    default="-",
    callback=lambda context, option, name: sys.stdout.buffer if name == "-" else name,
    help="CSV, or by its extension .parquet or .jsonl. [default: stdout]",
)


def print_result(result: str | Mapping[str, Any] | list[Any]) -> None:
    """Text as it is, and a summary as JSON."""
    clear_status()
    if isinstance(result, str):
        click.echo(result, nl=False)
    else:
        click.echo(json.dumps(result, indent=2, allow_nan=False))


def print_warnings(notices: Iterable[Notice]) -> None:
    clear_status()
    for notice in sorted(notices, key=lambda notice: notice.kind in _PLAIN_FACTS):
        (log.info if notice.kind in _PLAIN_FACTS else log.warning)("%s", notice.message)
