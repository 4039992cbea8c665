"""`rulegen inspect`."""

from typing import Any

import cloup

from rulegen.cli.printing import json_option, print_result, print_warnings
from rulegen.cli.reading import column_options, reading_options, take_columns, take_reading


@cloup.command()
@cloup.argument("data", nargs=-1, required=True)
@json_option
@reading_options
@column_options
def inspect(data: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Show each column as `train` would read it, its gain at the root, and the class balance.

    \b
    Example:
      rulegen inspect flows.csv
      rulegen inspect eve.json --where event_type=flow --json
    """
    from rulegen.pipeline.inspect import inspect as inspect_table
    from rulegen.render.terminal.inspect import render_inspection

    reading, columns = take_reading(options), take_columns(options)
    found = inspect_table(data, reading, columns)
    if as_json:
        print_result(found.summary())
    else:
        print_result(render_inspection(found))
        # The table has already said which columns are left out.
        print_warnings(notice for notice in found.notices if notice.kind != "left-out")
