"""How raw text becomes a value: one grammar for training, `apply` and every export."""

import math
import re
from collections.abc import Collection, Mapping

Value = float | str | None
"""A number, a category, or None for missing."""

Record = Mapping[str, Value]
"""Values by feature name; an absent key is missing."""

PADDING = " "
"""Trimmed from both ends of a cell before it is read."""

# Matched exactly, so that real categories such as `none` and `na` stay categories.
MISSING_SPELLINGS = (
    *("", "-", "?", "(empty)"),
    *("n/a", "N/A", "#N/A", "NA"),
    *("nan", "NaN", "null", "NULL", "None"),
)

FALSE_SPELLINGS = ("false", "False", "FALSE", "F", "f", "0")
TRUE_SPELLINGS = ("true", "True", "TRUE", "T", "t", "1")

DECIMAL_PATTERN = r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)"
HEX_PATTERN = r"0x[0-9a-f]{1,16}"
_DECIMAL = re.compile(DECIMAL_PATTERN, re.IGNORECASE | re.ASCII)
_HEX = re.compile(HEX_PATTERN, re.IGNORECASE | re.ASCII)


def parse_number(text: str, missing: Collection[str] = MISSING_SPELLINGS) -> float:
    """The number that a cell spells, NaN if it is missing; ValueError for any other text."""
    text = text.strip(PADDING)
    if text in missing:
        return math.nan
    if _DECIMAL.fullmatch(text):
        return float(text)
    if _HEX.fullmatch(text):
        return float(int(text, 16))
    raise ValueError(f"{text!r} is not a number")


def has_own_spellings(missing: Collection[str]) -> bool:
    """Whether someone added a spelling of missing, which may itself be a number, such as -1."""
    return any(spelling not in MISSING_SPELLINGS for spelling in missing)


def number_text(number: float) -> str:
    """The shortest text that reads back as the same double; whole numbers have no `.0`."""
    return repr(float(number) + 0.0).removesuffix(".0")


def cell_text(value: object) -> str:
    """The text of a typed cell (from JSON, Parquet or a frame), as a delimited file has it."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, list | tuple):
        return ",".join(map(cell_text, value))
    return str(value)


def name_key(name: str) -> str:
    """Column names, and labels, with the same key are the same name."""
    return name.replace("\ufeff", "").strip().casefold()
