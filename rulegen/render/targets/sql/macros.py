"""Each dialect's Jinja macros: the common ones, overridden by its layers and then its own file."""

import re
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace

from rulegen.model.condition.addresses import IPV4_PATTERN
from rulegen.model.times import FINER_UNITS
from rulegen.model.values import DECIMAL_PATTERN, PADDING
from rulegen.render.environment import environment
from rulegen.render.targets.sql.dialects import Dialect

Macro = Callable[..., str]

_COMMON = ("query", "cells", "times", "addresses")
_WIDTH = 88

# Quoted text and comments come first, since a line break inside a user's text is not layout.
_LINE_BREAK = re.compile(r"""('[^']*'|"[^"]*"|`[^`]*`|--.*)|\n( *)""")


@cache
def macros(dialect: Dialect) -> SimpleNamespace:
    """Macros call each other through `sql`, so that they reach a dialect's own version."""
    sql = SimpleNamespace()
    context = {
        "sql": sql,
        "string": dialect.string,
        "strings": dialect.strings,
        "indented": indented,
        "padding": PADDING,
        "literal": dialect.number,
        "filled": filled,
        "decimal_pattern": DECIMAL_PATTERN,
        "ipv4_pattern": IPV4_PATTERN,
        "finer_units": FINER_UNITS,
    }
    for file in (*_COMMON, *dialect.layers, dialect.key):
        module = environment().get_template(f"sql/{file}.j2").make_module(context)
        vars(sql).update(vars(module))
    return sql


def indented(sql: str, spaces: int) -> str:
    """Move each line but the first to the right."""
    return _LINE_BREAK.sub(lambda match: match[1] or match[0] + " " * spaces, sql)


def on_one_line(sql: str) -> str:
    return _LINE_BREAK.sub(lambda match: match[1] or " ", sql)


def filled(tests: list[str]) -> str:
    """All of them, on one line if that holds them, or else on a line each."""
    line = " AND ".join(tests) or "TRUE"
    return line if len(line) <= _WIDTH and "\n" not in line else "\n  AND ".join(tests)
