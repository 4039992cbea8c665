"""`rulegen evaluate`."""

from pathlib import Path
from typing import Any

import click
import cloup

import rulegen
from rulegen.cli.printing import json_option, print_result, print_warnings
from rulegen.cli.reading import labels_option, overrides_option, reading_options
from rulegen.cli.spark import spark_option
from rulegen.errors import CheckFailedError


@cloup.command()
@cloup.argument("model", type=click.Path(path_type=Path))
@cloup.argument("data", nargs=-1, required=True)
@cloup.option_group(
    "Checks (exit 1 if one fails)",
    cloup.option("--max-fpr", type=float, metavar="RATE", help="Highest false-positive rate."),
    cloup.option(
        "--min-recall", type=float, metavar="RATE", help="Lowest share of attacks caught."
    ),
    cloup.option(
        "--fail-on-drift", is_flag=True, help="No rule may have drifted, nor a figure worsened."
    ),
)
@cloup.option_group(
    "Scoring",
    overrides_option,
    cloup.option("--label", metavar="COL", help="The class of each row. [default: as in training]"),
    labels_option,
    cloup.option(
        "--reference",
        metavar="FILE",
        multiple=True,
        help="Earlier traffic to compare with; may repeat. [default: the counts from training]",
    ),
    cloup.option(
        "--base-rate",
        type=float,
        metavar="RATE",
        help="The share of live flows that are attacks. [default: 0.001]",
    ),
)
@cloup.option_group(
    "Output",
    json_option,
    cloup.option(
        "-o",
        "--output",
        type=click.Path(path_type=Path),
        help="Write a report: to FILE.html, or to report.html in a folder.",
    ),
)
@reading_options
@spark_option
def evaluate(as_json: bool, **options: Any) -> None:
    """Score a policy on new data, and say whether to keep, tune or retrain it.

    MODEL is a folder that `train` wrote, a rules.yaml or a tree.json. DATA needs no labels;
    CLASS=PATH gives every row of a capture the class.

    \b
    Example:
      rulegen evaluate out new_flows.csv -o out/this-week.html
      rulegen evaluate out new_flows.csv --min-recall 0.95 --max-fpr 0.01
    """
    from rulegen.render.terminal.evaluate import render_evaluation

    found = rulegen.evaluate(**options)
    print_result(found.summary() if as_json else render_evaluation(found))
    print_warnings(found.notices)
    if failed := [f"--{check.name}" for check in found.checks if not check.passed]:
        raise CheckFailedError(f"The policy fails {' and '.join(failed)} on this data.")
