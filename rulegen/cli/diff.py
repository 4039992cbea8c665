"""`rulegen diff`."""

from pathlib import Path
from typing import Any

import click
import cloup

import rulegen
from rulegen.cli.printing import json_option, print_result
from rulegen.cli.reading import labels_option, reading_options
from rulegen.errors import CheckFailedError

_PATH = click.Path(path_type=Path)


@cloup.command()
@cloup.argument("old", type=_PATH)
@cloup.argument("new", type=_PATH)
@cloup.option_group(
    "What to show",
    cloup.option(
        "--data",
        multiple=True,
        metavar="[CLASS=]FILE",
        help="Count its rows that flip; may repeat.",
    ),
    cloup.option("--label", metavar="COL", help="The class of each row. [default: as in training]"),
    labels_option,
    cloup.option(
        "--regions", type=int, default=5, metavar="N", help="The most to list. [default: 5]"
    ),
    json_option,
)
@reading_options
def diff(data: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Show which records get another verdict, and which rules changed.

    OLD and NEW are each a folder that `train` wrote, a rules.yaml or a tree.json. The exit status
    is 0 if they give the same verdict on every possible record, and 1 if not.

    \b
    Example:
      rulegen diff last_month out --data new_flows.csv
    """
    from rulegen.render.terminal.diff import render_difference

    difference = rulegen.diff(data=data or None, **options)
    print_result(difference.summary() if as_json else render_difference(difference))
    if not difference.equal:
        raise click.exceptions.Exit(CheckFailedError.exit_status)
