"""`rulegen alerts`."""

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
    cloup.option(
        "--keep", metavar="COL", multiple=True, help="Add a column of the example row; may repeat."
    ),
    cloup.option(
        "--lateness",
        type=float,
        default=3600,
        metavar="SECONDS",
        help="From a pipe, how late a row may come. [default: 3600]",
    ),
    overrides_option,
)
@reading_options
@spark_option
def alerts(**options: Any) -> None:
    """List the alerts: a rule firing often enough for one key in one window.

    MODEL is a folder that `train` wrote, or a rules.yaml. DATA is files, folders, or - for stdin,
    from which each alert is printed as soon as it is due.

    \b
    Example:
      rulegen alerts out new_flows.csv --keep dst_ip
      tail -n +1 -F conn.log | rulegen alerts out - --keep uid
    """
    rulegen.alerts(**options)
