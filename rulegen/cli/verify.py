"""`rulegen verify`."""

import json
from pathlib import Path
from typing import Any

import click
import cloup

from rulegen.cli.console import clear_status
from rulegen.cli.reading import reading_options, take_options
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
    cloup.option("--json", "as_json", is_flag=True, help="Print JSON."),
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
    from rulegen.cli.verify_text import verify_text
    from rulegen.pipeline.verify import verify as verify_folder

    reading = None
    if data:
        from rulegen.table import ReadOptions

        reading = take_options(ReadOptions, options)
    result = verify_folder(folder, data or None, expect=expect, reading=reading)
    clear_status()
    click.echo(json.dumps(result.summary(), indent=2) if as_json else verify_text(result, folder))
    if not result.passed:
        raise click.exceptions.Exit(CheckFailedError.exit_status)
