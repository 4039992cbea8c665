"""How a command hands over its result: text or JSON on stdout, and warnings on stderr."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import click
import cloup

from rulegen.cli.console import clear_status
from rulegen.progress import log

if TYPE_CHECKING:
    from rulegen.model import Notice

json_option = cloup.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def print_result(result: str | Mapping[str, Any]) -> None:
    """Text as it is, and a summary as JSON."""
    clear_status()
    if isinstance(result, str):
        click.echo(result, nl=False)
    else:
        click.echo(json.dumps(result, indent=2, allow_nan=False))


def print_warnings(notices: Iterable[Notice]) -> None:
    clear_status()
    for notice in notices:
        log.warning("%s", notice.message)
