"""How each dialect spells names and literals. Its expressions are in `templates/sql/`."""

import csv
import string
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from rulegen.errors import InputError, suggestion
from rulegen.render.targets.sql.numbers import literal, sqlite_literal
from rulegen.render.wording import quoted

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_POSTGRESQL_NAME_BYTES = 63
_LIST_WIDTH = 84
_BACKSLASHED = {"\\": "\\\\", "\n": "\\n", "\r": "\\r"}


def _ascii_lower(name: str) -> str:
    return name.translate(_ASCII_LOWER)


def _truncated(name: str) -> str:
    return name.encode()[:_POSTGRESQL_NAME_BYTES].decode(errors="ignore")


@dataclass(frozen=True, eq=False)
class Dialect:
    """The defaults are the portable form."""

    key: str
    engines: str
    layers: tuple[str, ...] = ()
    """The files of macros that it shares with some other dialects."""
    name_quote: str = '"'
    name_escapes: Mapping[str, str] = field(default_factory=dict)
    string_escapes: Mapping[str, str] = field(default_factory=lambda: {"'": "''"})
    never_in_names: tuple[str, ...] = ()
    column_key: Callable[[str], str] = _ascii_lower
    """Names with the same key are one column to the engine."""
    number: Callable[[float], str] = literal
    json_field: Callable[[str, Sequence[str]], str] | None = None
    """Given a column and quoted keys, for an engine that nests in JSON and not in structs."""

    def column(self, qualifier: str, path: Sequence[str]) -> str:
        """A column, and maybe the fields within it."""
        if self.json_field is None or len(path) == 1:
            return qualifier + ".".join(map(self.name, path))
        return self.json_field(qualifier + self.name(path[0]), list(map(self.string, path[1:])))

    def name(self, name: str) -> str:
        self._refuse(name, "name", *self.never_in_names)
        quote = self.name_quote
        return quote + _escaped(name, {**self.name_escapes, quote: quote * 2}) + quote

    def string(self, text: str) -> str:
        self._refuse(text, "text")
        return f"'{_escaped(text, self.string_escapes)}'"

    def strings(self, texts: Iterable[str]) -> str:
        return listed(list(map(self.string, texts)) or ["NULL"])

    def table(self, path: str) -> str:
        """`schema.table`, where a part that holds a dot is in double quotes."""
        parts = next(csv.reader([path], delimiter="."))
        if not parts or not all(parts):
            raise InputError(f"{path!r} is not a table's name. Write TABLE or SCHEMA.TABLE.")
        return ".".join(map(self.name, parts))

    def _refuse(self, text: str, kind: str, *forbidden: str) -> None:
        for piece in ("\0", *forbidden):
            if piece in text:
                raise InputError(
                    f"SQL for {self.engines} has no way to write {quoted(piece)} "
                    f"in the {kind} {quoted(text)}."
                )


def listed(literals: Sequence[str]) -> str:
    """The list for an IN, over several lines if it is long."""
    a_line = max(1, _LIST_WIDTH * len(literals) // sum(map(len, literals)))
    lines = (", ".join(literals[i : i + a_line]) for i in range(0, len(literals), a_line))
    return "(" + ",\n    ".join(lines) + ")"


def _arrows(column: str, keys: Sequence[str]) -> str:
    return f"({' -> '.join([column, *keys[:-1]])} ->> {keys[-1]})"


def _escaped(text: str, escapes: Mapping[str, str]) -> str:
    for special, escape in escapes.items():
        text = text.replace(special, escape)
    return text


PORTABLE = Dialect(
    "portable",
    "SQLite, DuckDB and PostgreSQL",
    layers=("subqueries", "plain"),
    number=sqlite_literal,
    json_field=_arrows,
)

DIALECTS = {
    dialect.key: dialect
    for dialect in (
        # In double quotes, SQLite would take a misspelt column for a string.
        Dialect(
            "sqlite",
            "SQLite",
            layers=("subqueries", "plain"),
            name_quote="`",
            number=sqlite_literal,
            json_field=_arrows,
        ),
        Dialect("duckdb", "DuckDB"),
        Dialect(
            "postgresql",
            "PostgreSQL",
            layers=("subqueries",),
            column_key=_truncated,
            json_field=_arrows,
        ),
        Dialect(
            "clickhouse",
            "ClickHouse",
            name_escapes=_BACKSLASHED,
            string_escapes={**_BACKSLASHED, "'": "''"},
            column_key=str,
        ),
        # Spark replaces ${...} with a setting's value before it parses the query.
        Dialect(
            "spark",
            "Spark",
            name_quote="`",
            string_escapes={**_BACKSLASHED, "'": "\\u0027", "${": "\\u0024{"},
            never_in_names=("${",),
            column_key=str.lower,
        ),
    )
}


def dialect_named(key: str | None) -> Dialect:
    if key is not None and key not in DIALECTS:
        raise InputError(f"There is no SQL dialect {key!r}.{suggestion(key, DIALECTS)}")
    return PORTABLE if key is None else DIALECTS[key]
