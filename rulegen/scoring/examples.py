"""Real rows for each rule: a match, a false positive, and a benign row that it just misses."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rulegen.findings.review import MAX_CARDS, Example, Examples
from rulegen.model import Ranked, Rows, Rule, RuleSet, Value
from rulegen.model.condition import Mask
from rulegen.model.ruleset import Bits
from rulegen.scoring.counting import coverage, in_class, pieces
from rulegen.scoring.nearest import total_gaps

# Benign rows are sampled so that finding the nearest misses tests at most this many cells.
_MAX_TESTS = 20_000_000


def find_examples(ruleset: RuleSet, rows: Rows, labels: Ranked | None) -> Examples:
    """An override gets none: it may test columns, such as addresses, that must not be shown."""
    misses = _nearest_misses(_carded(ruleset).learned(), rows, labels)
    return replace(find_matches(ruleset, rows, labels), misses=misses)


def find_matches(ruleset: RuleSet, rows: Rows, labels: Ranked | None) -> Examples:
    """The examples that are cheap to find: all but the misses."""
    carded, found = _carded(ruleset), Examples()
    for piece, part in pieces(carded, rows):
        found = better_examples(found, _matches(carded, part, labels and labels.take(piece)))
    return found


def better_examples(first: Examples, second: Examples) -> Examples:
    """The better of each rule's examples from two batches; on a tie, the first."""

    def better(old: Mapping[str, Example], new: Mapping[str, Example]) -> dict[str, Example]:
        kept = {
            id_: e for id_, e in old.items() if id_ not in new or e.distance <= new[id_].distance
        }
        return {**new, **kept}

    return Examples(*map(better, vars(first).values(), vars(second).values()))


def cells(rule: Rule, rows: Rows, row: int) -> dict[str, Value]:
    return {c.feature: rows.columns[c.feature].value(row) for c in rule.conditions}


def _carded(ruleset: RuleSet) -> RuleSet:
    return RuleSet(ruleset.schema, ruleset.rules[:MAX_CARDS], ruleset.form)


def _matches(ruleset: RuleSet, rows: Rows, labels: Ranked | None) -> Examples:
    """Each is the first of its kind. A match is labelled with the rule's verdict, if any is."""
    labelled = cache(lambda verdict: np.packbits(in_class(labels, verdict, rows.size)))

    def first(rule: Rule, bits: Bits) -> Example:
        byte = int(bits.astype(bool).argmax())
        row = 8 * byte + int(np.unpackbits(bits[byte]).argmax())
        label = None if labels is None else str(labels.value(row))
        return Example(cells(rule, rows, row), label, (label != rule.verdict,))

    matches, false_positives, benign = {}, {}, ruleset.schema.benign
    for rule, matched, _, covered in coverage(ruleset, rows):
        if matched.any() and not rule.override:
            right, wrong = matched & labelled(rule.verdict), covered & labelled(benign)
            matches[rule.id] = first(rule, right if right.any() else matched)
            if rule.verdict != benign and wrong.any():
                false_positives[rule.id] = first(rule, wrong)
    return Examples(matches, false_positives)


def _nearest_misses(ruleset: RuleSet, rows: Rows, labels: Ranked | None) -> dict[str, Example]:
    """For each rule, the benign row that fails the fewest conditions, and those by the least."""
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
            gaps = total_gaps(rule, pool, nearest)
            row = int(nearest[gaps.argmin()])
            distance = (sum(bool(failing(c)[row]) for c in rule.conditions), float(gaps.min()))
            found[rule.id] = Example(cells(rule, pool, row), benign, distance)
    return found


def _fewest_failures(failing: list[Mask], size: int) -> NDArray[np.intp]:
    """The rows that fail the fewest conditions, though at least one."""
    failures = np.zeros(size, dtype=np.min_scalar_type(len(failing)))
    for fails in failing:
        failures += fails.view(np.uint8)
    by_count = (np.flatnonzero(failures == count + 1) for count in range(len(failing)))
    return next(filter(len, by_count), np.empty(0, dtype=np.intp))
