"""Each dialect's Jinja macros: those of `common.j2`, overridden by the dialect's own file."""

import re
from functools import cache
from types import SimpleNamespace

from rulegen.model.values import PADDING
from rulegen.render.environment import environment
from rulegen.render.targets.sql.dialects import Dialect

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
        "name": dialect.name,
    }
    for file in ("common", dialect.key):
        module = environment().get_template(f"sql/{file}.j2").make_module(context)
        vars(sql).update(vars(module))
    return sql


def indented(sql: str, spaces: int) -> str:
    """Move each line but the first to the right."""
    return _LINE_BREAK.sub(lambda match: match[1] or match[0] + " " * spaces, sql)


def on_one_line(sql: str) -> str:
    return _LINE_BREAK.sub(lambda match: match[1] or " ", sql)
