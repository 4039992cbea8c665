"""`rulegen export`."""

from pathlib import Path
from typing import Any

import click
import cloup

import rulegen
from rulegen.cli.console import clear_status
from rulegen.cli.reading import overrides_option

FORMATS = ("text", "yaml", "python", "sql", "sigma", "tests", "tree", "dot", "svg")
DIALECTS = ("sqlite", "duckdb", "postgresql", "clickhouse", "spark")

_PATH = click.Path(path_type=Path)


@cloup.command()
@cloup.argument("model", type=_PATH)
@cloup.option_group(
    "What to write",
    cloup.option(
        "--format",
        type=click.Choice(FORMATS),
        help="tests writes test records; tree, dot and svg draw the tree.",
    ),
    cloup.option("--template", type=_PATH, metavar="FILE", help="Your own Jinja template."),
    cloup.option(
        "-o", "--output", type=_PATH, help="A file; for Sigma, a folder. [default: stdout]"
    ),
    cloup.option("--force", is_flag=True, help="Replace or remove files that someone changed."),
    overrides_option,
    cloup.option("--alerts", is_flag=True, help="SQL and Sigma: count hits into alerts."),
)
@cloup.option_group(
    "Field names",
    cloup.option(
        "--field-map",
        type=_PATH,
        metavar="FILE",
        help="YAML lines of `feature: name`; for Sigma on Zeek's conn log,"
        " also ecs_zeek_beats, splunk_cim or sentinel_asim.",
    ),
    cloup.option("--raw-names", is_flag=True, help="Spell columns as the training file did."),
)
@cloup.option_group(
    "SQL",
    cloup.option(
        "--dialect",
        type=click.Choice(DIALECTS),
        help="Without it, the query runs in SQLite, DuckDB and PostgreSQL.",
    ),
    cloup.option("--table", metavar="NAME", help="The table to read. [default: flows]"),
    cloup.option("--view", metavar="NAME", help="Wrap the query in CREATE VIEW."),
    cloup.option("--predicates", is_flag=True, help="Each rule as an expression for a WHERE."),
    cloup.option("--typed", is_flag=True, help="A short query, for columns that have their types."),
    cloup.option(
        "--nested/--flat",
        default=None,
        help="Whether a dotted name, such as flow.bytes, is a field of a struct or JSON column.",
    ),
)
@cloup.option_group(
    "Sigma",
    cloup.option(
        "--logsource",
        metavar="PRODUCT/SERVICE",
        help="Such as zeek/conn. [default: what training read]",
    ),
)
def export(model: Path, output: Path | None, **options: Any) -> None:
    """Write a policy as text, Python, SQL or Sigma, or draw its tree.

    MODEL is a folder that `train` wrote, a rules.yaml or a tree.json.

    \b
    Example:
      rulegen export out --format sql --dialect postgresql --table conn
      rulegen export out --format sigma --field-map fields.yaml -o sigma
      rulegen export out --format svg -o tree.svg
    """
    output = None if output == Path("-") else output
    rendered = rulegen.export(model, output=output, **options)
    if output is None:
        clear_status()
        if not isinstance(rendered, str):
            rendered = "---\n".join(rendered[name] for name in rendered if name.endswith(".yml"))
        # As bytes, so that a redirected export is the same file in every locale.
        click.echo(rendered.encode(), nl=False)
