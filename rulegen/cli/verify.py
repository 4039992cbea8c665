"""`rulegen verify`."""

from pathlib import Path
from typing import Any

import click
import cloup

import rulegen
from rulegen.cli.printing import json_option, print_result
from rulegen.cli.reading import reading_options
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
    cloup.option(
        "--exports-only",
        is_flag=True,
        help="Leave out the comparison with the tree, so that an edited policy can pass.",
    ),
    json_option,
)
@reading_options
def verify(folder: Path, data: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Check that the exports match the policy, and prove that the policy equals the tree.

    DIR is a folder that `train` wrote. Without --data, no code in it is run. The exit status is 1
    if a check fails.

    \b
    Example:
      rulegen verify out
      rulegen verify out --data new_flows.csv
    """
    from rulegen.render.terminal.verify import render_verification

    result = rulegen.verify_policy(folder, data or None, **options)
    print_result(result.summary() if as_json else render_verification(result, folder))
    if not result.passed:
        raise click.exceptions.Exit(CheckFailedError.exit_status)
