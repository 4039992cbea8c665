"""`rulegen verify`."""

from pathlib import Path
from typing import Any

import click
import cloup

from rulegen.cli.printing import json_option, print_result
from rulegen.cli.reading import reading_options, take_reading
from rulegen.errors import CheckFailedError


@cloup.command()
@cloup.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@cloup.option_group(
    "What to check",
    cloup.option(
        "--data",
        multiple=True,
        metavar="FILE",
        help="Also run the folder's rules.py and rules.sql on these rows; may repeat.",
    ),
    cloup.option("--expect", metavar="FINGERPRINT", help="The policy that was signed."),
    json_option,
)
@reading_options
def verify(
    folder: Path, data: tuple[str, ...], expect: str | None, as_json: bool, **options: Any
) -> None:
    """Check that the exports match the policy, and prove that the policy equals the tree.

    DIR is a folder that `train` wrote. Without --data, no code in it is run. The exit status is 1
    if a check fails.

    \b
    Example:
      rulegen verify out
      rulegen verify out --data new_flows.csv
    """
    from rulegen.pipeline.verify import verify as verify_folder
    from rulegen.render.terminal.verify import render_verification

    reading = take_reading(options) if data else None
    result = verify_folder(folder, data or None, expect=expect, reading=reading)
    print_result(result.summary() if as_json else render_verification(result, folder))
    if not result.passed:
        raise click.exceptions.Exit(CheckFailedError.exit_status)
