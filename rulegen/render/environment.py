"""The Jinja environment behind every file that rulegen writes."""

from contextlib import suppress
from functools import cache
from typing import Any

from jinja2 import (
    Environment,
    FileSystemBytecodeCache,
    PackageLoader,
    StrictUndefined,
    select_autoescape,
)

from rulegen.model.values import number_text
from rulegen.phrases import counted
from rulegen.render.wording import percent, printable, quoted, shown
from rulegen.version import __version__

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
    # Compiling templates takes longer than filling them. With no safe folder, each run compiles.
    with suppress(OSError, RuntimeError):
        jinja.bytecode_cache = FileSystemBytecodeCache(pattern=f"rulegen-{__version__}-%s.cache")
    return jinja


def fill(template: str, /, **context: Any) -> str:
    """Render one of the files in `templates/`."""
    return environment().get_template(template).render(context)
