"""`rulegen apply`."""

from pathlib import Path
from typing import Any

import click
import cloup

import rulegen
from rulegen.cli.printing import table_output_option
from rulegen.cli.reading import overrides_option, reading_options
from rulegen.cli.spark import spark_option


@cloup.command()
@cloup.argument("model", type=click.Path(path_type=Path))
@cloup.argument("data", nargs=-1, required=True)
@cloup.option_group(
    "What to write",
    table_output_option,
    cloup.option("--keep", metavar="COL", multiple=True, help="Copy an input column; may repeat."),
    cloup.option("--alerts-only", is_flag=True, help="Leave out rows with the default verdict."),
    overrides_option,
)
@reading_options
@spark_option
def apply(**options: Any) -> None:
    """Give each row a verdict, and name the rule that decided it.

    MODEL is a folder that `train` wrote, a rules.yaml or a tree.json. DATA is files, folders,
    or - for stdin, which is answered line by line.

    \b
    Example:
      rulegen apply out new_flows.csv --keep src_ip --alerts-only
      tail -n +1 -F conn.log | rulegen apply out -
    """
    rulegen.apply(**options)
