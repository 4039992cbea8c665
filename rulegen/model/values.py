"""How raw text becomes a value: one grammar for training, `apply` and every export."""

import math
import re
from collections.abc import Collection, Mapping

Value = float | str | None
"""A number, a category, or None for missing."""

Record = Mapping[str, Value]
"""Values by feature name; an absent key is missing."""

PADDING = " \t\u00a0"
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
SCALED_PATTERN = r"[0-9]+(\.[0-9]+)? [MGT]"
"""As nfdump shortens large counts: `6.4 M`."""
SCALES = {" M": "e6", " G": "e9", " T": "e12"}
WHOLE_FLOAT_PATTERN = r"-?[0-9]+\.0"

_BOOLEAN_WORDS = {
    **dict.fromkeys(("true", "t", "yes", "y", "on"), "true"),
    **dict.fromkeys(("false", "f", "no", "n", "off"), "false"),
}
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
    if re.fullmatch(SCALED_PATTERN, text):
        return float(text[:-2] + SCALES[text[-2:]])
    raise ValueError(f"{text!r} is not a number")


def has_own_spellings(missing: Collection[str]) -> bool:
    """Whether someone added a spelling of missing, which may itself be a number, such as -1."""
    return any(spelling not in MISSING_SPELLINGS for spelling in missing)


def number_text(number: float) -> str:
    """The shortest text that reads back as the same double; whole numbers have no `.0`."""
    return repr(float(number) + 0.0).removesuffix(".0")


def cell_text(value: object) -> str:
    """The text of a typed cell (from JSON, Parquet or a frame), as a delimited file has it."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):  # pandas.NA and NaT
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


def retyped_text(category: str) -> str | None:
    """The `cell_text` of the number or boolean that an engine may make of it, if that differs.

    pandas reads `02` as 2, and DuckDB `yes` as true. Such a cell no longer says how it was spelt.
    """
    try:
        text = number_text(parse_number(category, missing=()))
    except ValueError:
        text = _BOOLEAN_WORDS.get(category.lower(), category)
    return None if text == category else text


def key_text(value: object, missing: Collection[str] = MISSING_SPELLINGS) -> str | None:
    """A cell as a key of an alert: a category, None if it is missing, and 80.0 as 80."""
    text = cell_text(value).strip(PADDING)
    if text in missing:
        return None
    return text[:-2] if re.fullmatch(WHOLE_FLOAT_PATTERN, text) else text


def name_key(name: str) -> str:
    """Column names, and labels, with the same key are the same name."""
    return name.replace("\ufeff", "").strip().casefold()
