"""Two real rows for each rule: one that it matches, and a benign one that it just misses."""

from collections.abc import Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rulegen.findings.review import MAX_CARDS, Example, Examples
from rulegen.model import Condition, Numbers, Range, Ranked, Rows, Rule, RuleSet, Value
from rulegen.model.condition import Mask
from rulegen.scoring.counting import in_class, pieces

NO_EXAMPLES = Examples({}, {})

# Benign rows are sampled so that finding the nearest misses tests at most this many cells.
_MAX_TESTS = 20_000_000


def find_examples(ruleset: RuleSet, rows: Rows, labels: Ranked | None) -> Examples:
    """An override gets none: it may test columns, such as addresses, that must not be shown."""
    chosen = RuleSet(ruleset.schema, ruleset.rules[:MAX_CARDS], ruleset.form).learned()
    found = Examples({}, _nearest_misses(chosen, rows, labels))
    for piece, part in pieces(chosen, rows):
        matches = _matches(chosen, part, None if labels is None else labels.take(piece))
        found = better_examples(found, Examples(matches, {}))
    return found


def better_examples(first: Examples, second: Examples) -> Examples:
    """The better of each rule's examples from two batches; on a tie, the first."""

    def better(old: Mapping[str, Example], new: Mapping[str, Example]) -> dict[str, Example]:
        kept = {
            id_: e for id_, e in old.items() if id_ not in new or e.distance <= new[id_].distance
        }
        return {**new, **kept}

    return Examples(better(first.matches, second.matches), better(first.misses, second.misses))


def _matches(ruleset: RuleSet, rows: Rows, labels: Ranked | None) -> dict[str, Example]:
    """The first row that each rule matches; if it can, one labelled with the rule's verdict."""
    labelled = cache(lambda verdict: np.packbits(in_class(labels, verdict, rows.size)))
    found = {}
    for rule, matched in zip(ruleset.rules, ruleset.matched(rows), strict=True):
        right = matched & labelled(rule.verdict)
        bits = right if right.any() else matched
        if bits.any():
            byte = int(bits.astype(bool).argmax())
            row = 8 * byte + int(np.unpackbits(bits[byte]).argmax())
            label = None if labels is None else str(labels.value(row))
            found[rule.id] = Example(_cells(rule, rows, row), label, (label != rule.verdict,))
    return found


def _nearest_misses(ruleset: RuleSet, rows: Rows, labels: Ranked | None) -> dict[str, Example]:
    """For each alert, the benign row that fails the fewest conditions, and those by the least."""
    benign = ruleset.schema.benign
    candidates = np.flatnonzero(in_class(labels, benign, rows.size))
    candidates = candidates[:: 1 + len(candidates) * ruleset.size // _MAX_TESTS]
    columns = {f.name: rows.columns[f.name].take(candidates) for f in ruleset.used_features}
    pool = Rows(len(candidates), columns)
    failing = cache(lambda condition: ~pool.where(condition))
    found = {}
    for rule in ruleset.rules:
        if rule.verdict == benign:
            continue
        nearest = _fewest_failures([failing(c) for c in rule.conditions], pool.size)
        if len(nearest):
            failed = [c for c in rule.conditions if failing(c)[nearest].any()]
            gaps = np.sum([_gaps(c, pool, nearest) * failing(c)[nearest] for c in failed], axis=0)
            row = int(nearest[gaps.argmin()])
            distance = (sum(bool(failing(c)[row]) for c in failed), float(gaps.min()))
            found[rule.id] = Example(_cells(rule, pool, row), benign, distance)
    return found


def _fewest_failures(failing: list[Mask], size: int) -> NDArray[np.intp]:
    """The rows that fail the fewest conditions, though at least one."""
    failures = np.zeros(size, dtype=np.min_scalar_type(len(failing)))
    for fails in failing:
        failures += fails.view(np.uint8)
    by_count = (np.flatnonzero(failures == count + 1) for count in range(len(failing)))
    return next(filter(len, by_count), np.empty(0, dtype=np.intp))


def _gaps(condition: Condition, rows: Rows, among: NDArray[np.intp]) -> NDArray[np.float64]:
    """How far failing values are from the bound, relative to their size: from 0 to at most 1.

    A category, a missing value and an infinite one are as far away as a value can be.
    """
    if not isinstance(condition, Range):
        return np.ones(len(among))
    column = rows.columns[condition.feature]
    if isinstance(column, Numbers):
        values = column.values[among]
    else:
        values = np.append(column.levels, np.nan)[column.ranks[among]]
    with np.errstate(all="ignore"):
        bounds = np.clip(values, condition.gt, condition.le)
        # The 1 keeps a count of 0 near to a bound of 0.5.
        gaps: NDArray[np.float64] = np.abs(values - bounds) / (np.abs(values) + np.abs(bounds) + 1)
    return np.nan_to_num(gaps, nan=1)


def _cells(rule: Rule, rows: Rows, row: int) -> dict[str, Value]:
    return {c.feature: rows.columns[c.feature].value(row) for c in rule.conditions}
