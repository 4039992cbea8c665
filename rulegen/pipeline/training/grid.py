"""Which sets of options `compare` tries."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import product
from typing import Any

from rulegen.errors import InputError, suggestion
from rulegen.learn.options import ALGORITHMS, CRITERIA, PRUNING_METHODS, LearnOptions
from rulegen.phrases import option_name

Grid = dict[str, list[Any]]

METHODS: Mapping[str, Iterable[str]] = {
    "algorithm": ALGORITHMS,
    "criterion": CRITERIA,
    "prune": PRUNING_METHODS,
}
_SIZE_LIMITS = (
    *("max_depth", "max_leaves", "min_samples_split", "min_samples_leaf"),
    *("min_weight_fraction_leaf", "min_gain"),
)
_SEARCHABLE = (*METHODS, *_SIZE_LIMITS, "ccp_alpha", "splitter", "max_features")
MOST_CANDIDATES = 5_000

_NUMBER = r"[0-9]*\.?[0-9]+"
_RANGE = re.compile(rf"({_NUMBER})\.\.({_NUMBER})(?::({_NUMBER}))?")


def read_grid(given: Mapping[str, Any] | Sequence[str]) -> Grid:
    """From `{"max_depth": range(1, 11)}`, or from texts such as `max-depth=1..10`."""
    texts = [given] if isinstance(given, str) else given
    pairs = texts.items() if isinstance(texts, Mapping) else [t.partition("=")[::2] for t in texts]
    grid: Grid = {}
    for spelling, wanted in pairs:
        name = _keyword(spelling)
        values = _values(name, wanted) if isinstance(wanted, str) else _listed(wanted)
        if not values:
            raise InputError(f"--grid {spelling} has no values. Write as in max-depth=1..10.")
        # By spelling, since as max-features 1 is a count and 1.0 a share.
        grid[name] = list({repr(v): v for v in [*grid.get(name, ()), *values]}.values())
    _check_size(math.prod(map(len, grid.values())))
    return grid


def every_method(fixed: Mapping[str, Any]) -> Grid:
    """Every algorithm, criterion and pruning method, but for those that the user has settled."""
    settled = {name for name, value in fixed.items() if value is not None}
    if settled & {"ccp_alpha", "max_fpr"}:
        settled.add("prune")
    return {name: list(values) for name, values in METHODS.items() if name not in settled}


def candidates(base: LearnOptions, grid: Grid) -> list[LearnOptions]:
    """A grid over a limit on size tries the limit in place of pruning, unless told to prune."""
    for name in grid:
        if getattr(base, name) != getattr(LearnOptions, name):
            raise InputError(f"--{option_name(name)} is both given and in --grid. Drop one.")
    told_to_prune = base.prune or base.ccp_alpha is not None or base.max_fpr or "ccp_alpha" in grid
    if not told_to_prune and not grid.keys().isdisjoint(_SIZE_LIMITS):
        base = replace(base, prune="none")
    points = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    return [replace(base, **point) for point in points]


def _keyword(spelling: str) -> str:
    name = spelling.strip().lstrip("-").replace("-", "_")
    if name not in _SEARCHABLE:
        flags = list(map(option_name, _SEARCHABLE))
        advice = suggestion(spelling, flags) or f" It takes {', '.join(flags)}."
        raise InputError(f"--grid has no option {spelling!r}.{advice}")
    return name


def _listed(values: Any) -> list[Any]:
    """NumPy's numbers become Python's, which JSON can hold."""
    listed = values if isinstance(values, Iterable) else [values]
    return [value.item() if hasattr(value, "item") else value for value in listed]


def _values(name: str, text: str) -> list[Any]:
    words = filter(None, (word.strip() for word in text.split(",")))
    return [_value(name, word) for part in words for word in _spelt_out(part)]


def _spelt_out(part: str) -> list[str]:
    """`1..3` is 1, 2 and 3; `0..0.1:0.05` is 0, 0.05 and 0.1."""
    if ".." not in part:
        return [part]
    found = _RANGE.fullmatch(part)
    if found is None or ("." in found[1] + found[2] and not found[3]):
        raise InputError(f"--grid cannot read the range {part!r}. Write 1..10, or 0..0.1:0.02.")
    first, last, stride = (Decimal(number or 1) for number in found.groups())
    if last < first or not stride:
        raise InputError(f"The --grid range {part!r} must go upwards, in steps above 0.")
    count = int((last - first) / stride) + 1
    _check_size(count)
    return [str(first + stride * position) for position in range(count)]


def _value(name: str, word: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(word)
    return None if word.lower() == "none" and name not in (*METHODS, "splitter") else word


def _check_size(count: int) -> None:
    if count > MOST_CANDIDATES:
        raise InputError(
            f"The grid has {count:,} points, and the limit is {MOST_CANDIDATES:,}. "
            "Take larger steps, as in max-leaves=10..1000:50."
        )
