"""Pieces of Python source: names, conditions and long lines."""

import builtins
import keyword
import math
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from rulegen.model import Categories, Condition, Range, conjoin
from rulegen.render.wording import quoted

_WIDTH = 88
_INDENT = "    "

# With the lower-case names that rules.py itself defines or imports.
_TAKEN_NAMES = frozenset(
    (
        *keyword.kwlist,
        *dir(builtins),
        *("annotations", "classify", "explain", "match", "read", "record", "l"),
        *("isnan", "itemgetter", "lru_cache", "nan", "re", "struct", "numbers", "categories"),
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


def terms(conditions: Iterable[Condition], values: Mapping[str, str]) -> list[str]:
    """What must all be true, given the Python expression for each feature's value."""
    possible = conjoin(conditions)
    if possible is None:
        return ["False"]
    return [_expression(condition, values[condition.feature]) for condition in possible]


def negation(conditions: Iterable[Condition], values: Mapping[str, str]) -> str:
    """The opposite of a rule that some record satisfies."""
    tested = conjoin(conditions)
    if not tested:
        return "False"
    if len(tested) > 1:
        return all_of("not (", terms(tested, values), ")", 8)
    sides = [_expression(side, values[side.feature]) for side in tested[0].complement()]
    return sides[0] if len(sides) == 1 else f"({' or '.join(sides)})"


def _expression(condition: Condition, value: str) -> str:
    """The one place where a condition becomes Python. Missing is NaN, or None for a category."""
    bare = condition.no_values or condition.all_values
    if isinstance(condition, Categories):
        if bare:
            return f"{value} is None" if condition.missing else f"{value} is not None"
        return _membership(condition, value)
    if bare:
        return f"isnan({value})" if condition.missing else f"not isnan({value})"
    return _comparison(condition, value)


def _membership(condition: Categories, value: str) -> str:
    listed = [quoted(category) for category in sorted(condition.values)]
    if condition.missing != condition.negated:
        listed.append("None")
    if len(listed) == 1:
        return f"{value} {'!=' if condition.negated else '=='} {listed[0]}"
    return bracketed(f"{value} {'not in' if condition.negated else 'in'} {{", listed, "}", 12)


def _comparison(condition: Range, value: str) -> str:
    gt, le = condition.gt, condition.le
    # NaN fails every comparison, so negating the opposite test lets it through at no cost.
    if gt == -math.inf:
        return f"not {value} > {le}" if condition.missing else f"{value} <= {le}"
    if le == math.inf:
        return f"not {value} <= {gt}" if condition.missing else f"{value} > {gt}"
    if condition.missing:
        return f"not ({value} <= {gt} or {value} > {le})"
    return f"{gt} < {value} <= {le}"


def all_of(opening: str, parts: Sequence[str], closing: str, indent: int = 0) -> str:
    first, *rest = parts or ["True"]
    return _laid_out(opening, [first, *(f"and {part}" for part in rest)], closing, indent, False)


def bracketed(opening: str, items: Sequence[str], closing: str, indent: int = 0) -> str:
    """Items with commas between them, on as few lines as hold them."""
    *most, last = items or [""]
    only_member = opening.endswith("(") and len(items) == 1
    words = [*(f"{item}," for item in most), f"{last}," if only_member else last]
    return _laid_out(opening, words, closing, indent, True)


def _laid_out(opening: str, words: list[str], closing: str, indent: int, packed: bool) -> str:
    """On one line if they fit, else indented between the brackets: packed, or a line each."""
    room = _WIDTH - indent
    one_line = opening + " ".join(words) + closing
    if len(one_line) <= room and "\n" not in one_line:
        return one_line
    lines = words[:1]
    for word in words[1:]:
        if packed and len(f"{_INDENT}{lines[-1]} {word}") <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    inside = "\n".join(lines).replace("\n", f"\n{_INDENT}")
    return f"{opening}\n{_INDENT}{inside}\n{closing}"
