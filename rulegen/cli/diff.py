"""`rulegen diff`."""

import json
from pathlib import Path
from typing import Any

import click
import cloup

from rulegen.cli.console import clear_status
from rulegen.cli.reading import reading_options, take_options
from rulegen.errors import CheckFailedError

_PATH = click.Path(path_type=Path)


@cloup.command()
@cloup.argument("old", type=_PATH)
@cloup.argument("new", type=_PATH)
@cloup.option_group(
    "What to show",
    cloup.option(
        "--data", multiple=True, metavar="FILE", help="Count its rows that flip; may repeat."
    ),
    cloup.option(
        "--regions", type=int, default=5, metavar="N", help="The most to list. [default: 5]"
    ),
    cloup.option("--json", "as_json", is_flag=True, help="Print JSON."),
)
@reading_options
def diff(
    old: Path, new: Path, data: tuple[str, ...], regions: int, as_json: bool, **options: Any
) -> None:
    """Show which records get another verdict, and which rules changed.

    OLD and NEW are each a folder that `train` wrote, a rules.yaml or a tree.json. The exit status
    is 0 if they give the same verdict on every possible record, and 1 if not.

    \b
    Example:
      rulegen diff last_month out --data new_flows.csv
    """
    from rulegen.cli.diff_text import diff_text
    from rulegen.pipeline.diff import diff as diff_models

    reading = None
    if data:
        from rulegen.table import ReadOptions

        reading = take_options(ReadOptions, options)
    difference = diff_models(old, new, data or None, regions=regions, reading=reading)
    clear_status()
    click.echo(json.dumps(difference.summary(), indent=2) if as_json else diff_text(difference))
    if not difference.equal:
        raise click.exceptions.Exit(CheckFailedError.exit_status)
