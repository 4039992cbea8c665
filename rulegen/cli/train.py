"""`rulegen train`."""

from pathlib import Path
from typing import Any

import click
import cloup

import rulegen
from rulegen.cli.learning import learning_options
from rulegen.cli.printing import print_result, print_warnings
from rulegen.cli.reading import column_options, files_option, reading_options
from rulegen.cli.spark import spark_option


@cloup.command()
@cloup.argument("data", metavar="[CLASS=]DATA...", nargs=-1, required=True)
@cloup.option_group(
    "Output",
    cloup.option(
        "-o",
        "--output",
        type=click.Path(path_type=Path),
        metavar="DIR",
        required=True,
        help="The folder to write.",
    ),
    cloup.option("--force", is_flag=True, help="Overwrite even a rules.yaml that was edited."),
)
@cloup.option_group(
    "Rules",
    cloup.option(
        "--form",
        type=click.Choice(["standalone", "ordered", "paths"]),
        help="Each rule true alone; the shortest list; or a rule per leaf.  [default: standalone]",
    ),
    cloup.option(
        "--compact", is_flag=True, help="Far shorter rules that may differ from the tree."
    ),
    cloup.option("--max-conditions", type=int, metavar="N", help="The same, within N conditions."),
    cloup.option(
        "--update", metavar="MODEL", help="Change this policy as little as the rows allow."
    ),
    files_option("--overrides", "Your own rules, to go before the learned; may repeat."),
)
@column_options
@cloup.option_group(
    "Alerts",
    cloup.option("--time", metavar="COL", help="When a row was seen. [default: a clock time]"),
    cloup.option(
        "--by",
        metavar="COL",
        multiple=True,
        help="Count alerts by it; may repeat. [default: the source address]",
    ),
)
@reading_options
@cloup.option_group(
    "Scoring",
    files_option("--test", "Score on these rows, and hold out no others; may repeat."),
    cloup.option(
        "--test-size",
        default=0.25,
        show_default=True,
        metavar="SHARE",
        help="The share of rows to hold out; 0 for none.",
    ),
    cloup.option("--validation", metavar="FILE", help="Rows for pruning to validate on."),
    cloup.option("--baseline", metavar="MODEL", help="An earlier policy to compare with."),
    files_option("--background", "Your own traffic, to find noisy rules; may repeat."),
    cloup.option(
        "--base-rate",
        type=float,
        metavar="RATE",
        help="The share of attacks in production, for the report.  [default: 0.001]",
    ),
)
@learning_options
@spark_option
def train(output: Path, **options: Any) -> None:
    """Learn rules from labelled traffic, prove them equal to the tree, and export them.

    DATA is one or more files or folders, or - for stdin. Each is a capture, and CLASS=PATH gives
    all its rows that class.

    \b
    Example:
      rulegen train flows.csv -o out
      rulegen train scan=nmap/ c2=mirai.log benign=office/ -o out
      rulegen train conn.log.labeled --binary --max-fpr 0.01 -o out
      rulegen train flows.csv benign=false_alarms.csv --update out -o out2
    """
    from rulegen.render.terminal.train import render_outcome

    result = rulegen.train(output=output, **options)
    assert result.review is not None
    print_warnings(result.review.notices)
    print_result(render_outcome(result.review, output))
