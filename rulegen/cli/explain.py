"""`rulegen explain`."""

from pathlib import Path
from typing import Any

import click
import cloup

import rulegen
from rulegen.cli.printing import json_option, print_result
from rulegen.cli.reading import overrides_option, reading_options


@cloup.command()
@cloup.argument("model", type=click.Path(path_type=Path))
@cloup.argument("data", nargs=-1, required=True)
@cloup.option_group(
    "What to show",
    cloup.option("--keep", metavar="COL", multiple=True, help="Show an input column; may repeat."),
    cloup.option(
        "--limit", default=10_000, metavar="N", help="The most rows to explain. [default: 10000]"
    ),
    overrides_option,
    json_option,
)
@reading_options
def explain(as_json: bool, **options: Any) -> None:
    """Show why rows get their verdicts: each condition beside the row's value.

    For a row that no rule flags, show the nearest rule and what it missed by. MODEL is a folder
    that `train` wrote, a rules.yaml or a tree.json.

    \b
    Example:
      rulegen explain out conn.log --where uid=C4xk9a2
    """
    from rulegen.render.terminal.explain import render_explanations

    found = rulegen.explain(**options)
    print_result(found.summary() if as_json else render_explanations(found))
