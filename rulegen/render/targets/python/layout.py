"""Pieces of Python source: names, and long lines."""

import builtins
import keyword
import re
import unicodedata
from collections.abc import Iterable, Sequence

_WIDTH = 88
_INDENT = "    "

# With the lower-case names that rules.py itself defines or imports.
_TAKEN_NAMES = frozenset(
    (
        *keyword.kwlist,
        *dir(builtins),
        *("alerts", "checked", "classify", "explain", "in_scope", "match", "read", "why"),
        *("read_category", "read_cell", "read_number", "read_time", "read_typed_category"),
        *("in_subnets", "unix_time", "datetime", "ip_address", "ip_network", "itemgetter"),
        *("floor", "isfinite", "isnan", "lru_cache", "nan", "re"),
        *("record", "numbers", "text", "l"),
    )
)


def identifiers(names: Iterable[str]) -> list[str]:
    """A distinct Python name for each, as like it as can be."""
    taken, chosen = set(_TAKEN_NAMES), []
    for name in names:
        letters = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).lower())
        kept = "".join(
            char if char.isalnum() and f"_{char}".isidentifier() else " " for char in letters
        )
        stem = "_".join(kept.split())
        stem = identifier = stem if stem.isidentifier() else f"x_{stem}"
        copy = 0
        while identifier in taken:
            copy += 1
            identifier = f"{stem}_{copy}"
        taken.add(identifier)
        chosen.append(identifier)
    return chosen


def statement(word: str, terms: Sequence[str], ending: str = "", indent: int = 0) -> str:
    """An `if` or a `return` of all the terms. A term may start with a line of comment."""
    first, *rest = terms or ["True"]
    lines = [first, *(re.sub(r"\A(#.*\n)?", r"\g<0>and ", term, count=1) for term in rest)]
    one_line = f"{word} {' '.join(lines)}{ending}"
    if _fits(one_line, indent):
        return one_line
    return _indented(f"{word} (", lines, f"){ending}")


def joined(operator: str, parts: Sequence[str], indent: int = 0) -> str:
    """The parts in brackets, with `and` or `or` between them."""
    lines = [parts[0], *(f"{operator} {part}" for part in parts[1:])]
    one_line = f"({' '.join(lines)})"
    return one_line if _fits(one_line, indent) else _indented("(", lines, ")")


def bracketed(opening: str, items: Sequence[str], closing: str, indent: int = 0) -> str:
    """Items with commas between them, on as few lines as hold them."""
    only_member = opening.endswith("(") and len(items) == 1
    one_line = opening + ", ".join(items) + "," * only_member + closing
    if _fits(one_line, indent):
        return one_line
    lines: list[str] = []
    for item in items:
        if lines and _fits(f"{_INDENT}{lines[-1]} {item},", indent):
            lines[-1] += f" {item},"
        else:
            lines.append(f"{item},")
    return _indented(opening, lines, closing)


def _fits(text: str, indent: int) -> bool:
    return indent + len(text) <= _WIDTH and "\n" not in text


def _indented(opening: str, lines: Sequence[str], closing: str) -> str:
    inside = "\n".join(lines).replace("\n", f"\n{_INDENT}")
    return f"{opening}\n{_INDENT}{inside}\n{closing}"


def indented(code: str, indent: int) -> str:
    return "\n".join(" " * indent + line for line in code.split("\n"))
