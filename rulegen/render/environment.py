"""The Jinja environment behind every file that rulegen writes."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from rulegen.model.values import number_text
from rulegen.render.wording import counted, percent, printable, quoted, shown

FILTERS: dict[str, Any] = {
    "counted": counted,
    "number": number_text,
    "percent": percent,
    "printable": printable,
    "quoted": quoted,
    "shown": shown,
}


@cache
def environment() -> Environment:
    """Templates named `*.html.j2` or `*.svg.j2` escape what they are given."""
    jinja = Environment(
        loader=PackageLoader("rulegen"),
        autoescape=select_autoescape(("html.j2", "svg.j2")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    jinja.filters.update(FILTERS)
    return jinja


def fill(template: str, /, **context: Any) -> str:
    """Render one of the files in `templates/`."""
    return environment().get_template(template).render(context)
