"""The options of every command that reads a table."""

from collections.abc import Callable
from typing import Any

import click
import cloup


def _split_names(context: click.Context, option: click.Parameter, text: str | None) -> list[str]:
    return [name.strip() for name in text.split(",")] if text else []


def _column(name: str, help: str, multiple: bool = False) -> Callable[[Any], Any]:
    return cloup.option(name, metavar="COL", multiple=multiple, help=help)


def files_option(name: str, help: str) -> Callable[[Any], Any]:
    return cloup.option(name, metavar="FILE", multiple=True, help=help)


reading_options = cloup.option_group(
    "Reading",
    cloup.option(
        "--encoding",
        default="utf-8",
        metavar="NAME",
        help="Such as gbk or cp1252. [default: utf-8]",
    ),
    cloup.option(
        "--names", metavar="A,B,...", callback=_split_names, help="For a table with no header."
    ),
    cloup.option(
        "--where", metavar="COL=VALUE", multiple=True, help="Read only such rows; also COL!=VALUE."
    ),
    cloup.option("--decimal-comma", is_flag=True, help="1,234 is 1.234, where that is in doubt."),
)

overrides_option = files_option("--overrides", "In place of the policy's own; may repeat.")
labels_option = files_option("--labels", "Rules that label rows, as in overrides; may repeat.")

column_options = cloup.option_group(
    "Columns",
    _column("--label", "The class of each row. [default: by its name, else the last]"),
    labels_option,
    cloup.option(
        "--benign", metavar="VALUE", multiple=True, help="A label that is no attack; may repeat."
    ),
    cloup.option("--binary", is_flag=True, help="Fold all other classes into `attack`."),
    _column("--only", "Learn from such columns alone; may repeat.", multiple=True),
    _column("--drop", "Leave a column out; may repeat.", multiple=True),
    _column("--keep", "Learn from a column that would be left out; may repeat.", multiple=True),
    _column("--categorical", "Read numbers as categories; may repeat.", multiple=True),
    _column("--weight", "How much each row counts."),
    _column("--split-by", "Hold out whole groups, such as hosts or captures."),
    _column("--split-time", "Hold out the latest rows."),
)
