"""`rulegen compare`."""

from pathlib import Path
from typing import Any

import click
import cloup

import rulegen
from rulegen.cli.learning import learning_options
from rulegen.cli.printing import json_option, print_result, print_warnings
from rulegen.cli.reading import column_options, reading_options


@cloup.command()
@cloup.argument("data", metavar="[CLASS=]DATA...", nargs=-1, required=True)
@cloup.option_group(
    "Comparing",
    cloup.option(
        "--grid",
        metavar="OPTION=VALUES",
        multiple=True,
        help="Try a list (gini,entropy) or a range (1..10, 0..0.1:0.02); may repeat.",
    ),
    cloup.option(
        "--folds",
        type=int,
        metavar="K",
        help="For cross-validation.  [default: 10; with no --grid, 3 from 1,000 rows on]",
    ),
    cloup.option("--validation", metavar="FILE", help="Rows for pruning to validate on."),
    cloup.option(
        "--form",
        type=click.Choice(["standalone", "ordered", "paths"]),
        help="The form in which rules are counted.  [default: standalone]",
    ),
)
@cloup.option_group(
    "Output",
    json_option,
    cloup.option(
        "--plot",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Draw the curves: .svg or .png.",
    ),
)
@column_options
@reading_options
@learning_options
def compare(as_json: bool, **options: Any) -> None:
    """Cross-validate algorithms, criteria and pruning methods side by side, or search a grid.

    A learning option that you give holds in every row of the table.

    \b
    Example:
      rulegen compare flows.csv
      rulegen compare flows.csv --grid max-depth=1..10 --plot depth.svg
    """
    from rulegen.render.terminal.compare import render_comparison

    found = rulegen.compare(**options)
    print_warnings(found.notices)
    print_result(found.summary() if as_json else render_comparison(found))
