"""`rulegen inspect`."""

from typing import Any

import cloup

import rulegen
from rulegen.cli.printing import json_option, print_result, print_warnings
from rulegen.cli.reading import column_options, reading_options


@cloup.command()
@cloup.argument("data", metavar="[CLASS=]DATA...", nargs=-1, required=True)
@json_option
@reading_options
@column_options
def inspect(data: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Show each column as `train` would read it, its gain at the root, and the class balance.

    \b
    Example:
      rulegen inspect flows.csv
      rulegen inspect scan=nmap.log benign=office/
      rulegen inspect eve.json --where event_type=flow --json
    """
    from rulegen.render.terminal.inspect import render_inspection

    found = rulegen.inspect(data, **options)
    if as_json:
        print_result(found.summary())
    else:
        print_result(render_inspection(found))
        # The tables have already said these.
        print_warnings(n for n in found.notices if n.kind not in ("left-out", "label-rules"))
