"""Count what a policy does on some rows. Counts add up across batches and partitions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import fields
from functools import cache, reduce

import numpy as np

from rulegen.model import Ranked, Rows, Rule, RuleCounts, RuleSet, Tally
from rulegen.model.condition import Mask
from rulegen.model.ruleset import Bits

MAX_CATEGORIES = 1_000
"""A feature with more values than this does not have them listed."""

# Matching keeps a bit for each row and condition, so long policies take their rows in pieces.
_MAX_MATCH_BITS = 2**30


def tally(ruleset: RuleSet, rows: Rows, labels: Ranked | None = None) -> Tally:
    """`rows` must hold the features that the rules use, and each must have a label, or none."""
    parts = (
        _tally(ruleset, part, None if labels is None else labels.take(piece))
        for piece, part in pieces(ruleset, rows)
    )
    return reduce(add, parts)


def total(ruleset: RuleSet, tallies: Iterable[Tally]) -> Tally:
    """The sum of a policy's tallies, of which there may be none."""
    return reduce(add, tallies, tally(ruleset, Rows.of_records(ruleset.used_features, [])))


def add(first: Tally, second: Tally) -> Tally:
    """The tally of both sets of rows together, under one policy."""
    confusion: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for label, verdicts in (*first.confusion.items(), *second.confusion.items()):
        confusion[label].update(verdicts)
    categories = {
        name: values | second.categories[name]
        for name, values in first.categories.items()
        if name in second.categories
    }
    return Tally(
        rows=first.rows + second.rows,
        rules={id_: _add_counts(counts, second.rules[id_]) for id_, counts in first.rules.items()},
        confusion=_in_order(confusion),
        missing={name: count + second.missing[name] for name, count in first.missing.items()},
        categories={name: met for name, met in categories.items() if len(met) <= MAX_CATEGORIES},
    )


def pieces(ruleset: RuleSet, rows: Rows) -> Iterator[tuple[slice, Rows]]:
    """Views of the rows, at least one, each small enough to match in bounded memory."""
    conditions = {condition for rule in ruleset.rules for condition in rule.conditions}
    length = _MAX_MATCH_BITS // max(len(conditions), 1)
    for start in range(0, max(rows.size, 1), length):
        piece = slice(start, min(start + length, rows.size))
        columns = {f.name: rows.columns[f.name].take(piece) for f in ruleset.used_features}
        yield piece, Rows(piece.stop - start, columns)


def in_class(labels: Ranked | None, name: str | None, size: int) -> Mask:
    """The rows with this label: none, if they have no labels or there is no such class."""
    if labels is None or name not in (levels := labels.levels.tolist()):
        return np.zeros(size, dtype=bool)
    labelled: Mask = labels.ranks == levels.index(name)
    return labelled


def coverage(ruleset: RuleSet, rows: Rows) -> Iterator[tuple[Rule, Bits, Bits, Bits]]:
    """Each rule, with the rows that it matches, decides and covers: see `RuleCounts`."""
    undecided = np.packbits(np.ones(rows.size, dtype=bool))
    given: defaultdict[str, Bits] = defaultdict(np.zeros_like(undecided).copy)
    for rule, matched in zip(ruleset.rules, ruleset.matched(rows), strict=True):
        decided = matched & undecided
        undecided ^= decided
        given[rule.verdict] |= decided
        yield rule, matched, decided, matched & given[rule.verdict]


def _tally(ruleset: RuleSet, rows: Rows, labels: Ranked | None) -> Tally:
    labelled = cache(lambda name: np.packbits(in_class(labels, name, rows.size)))
    undecided = np.packbits(np.ones(rows.size, dtype=bool))
    given: defaultdict[str, Bits] = defaultdict(np.zeros_like(undecided).copy)
    counts = {}
    for rule, matched, decided, covered in coverage(ruleset, rows):
        undecided ^= decided
        given[rule.verdict] |= decided
        counts[rule.id] = RuleCounts(
            matched=_count(matched),
            decided=_count(decided),
            covered=_count(covered),
            correct=_count(covered & labelled(rule.verdict)),
            benign=_count(covered & labelled(ruleset.schema.benign)),
        )
    given[ruleset.default] |= undecided
    missing = {name: int(np.count_nonzero(col.is_missing())) for name, col in rows.columns.items()}
    confusion = {} if labels is None else _confusion(labels, given)
    return Tally(rows.size, counts, confusion, missing, _categories(ruleset, rows))


def _count(bits: Bits) -> int:
    end = len(bits) - len(bits) % 8  # counting is faster in 64-bit words
    in_words = np.bitwise_count(bits[:end].view(np.uint64)).sum()
    return int(in_words) + int.from_bytes(bits[end:].tobytes()).bit_count()


def _confusion(labels: Ranked, given: dict[str, Bits]) -> dict[str, dict[str, int]]:
    confusion: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for verdict, bits in given.items():
        chosen = np.unpackbits(bits, count=len(labels.ranks)).view(bool)
        counts = np.bincount(labels.ranks[chosen])
        for rank in np.flatnonzero(counts):
            confusion[labels.levels[rank]][verdict] = int(counts[rank])
    return _in_order(confusion)


def _categories(ruleset: RuleSet, rows: Rows) -> dict[str, frozenset[str]]:
    """The categories met. Features that only overrides test are skipped: they may be addresses."""
    found = {}
    for feature in ruleset.learned().used_features:
        column = rows.columns[feature.name]
        if feature.type == "category" and isinstance(column, Ranked):
            met = column.levels[column.level_counts() > 0]
            if len(met) <= MAX_CATEGORIES:
                found[feature.name] = frozenset(met)
    return found


def _add_counts(first: RuleCounts, second: RuleCounts) -> RuleCounts:
    return RuleCounts(*(getattr(first, f.name) + getattr(second, f.name) for f in fields(first)))


def _in_order(confusion: dict[str, Counter[str]]) -> dict[str, dict[str, int]]:
    return {label: dict(sorted(confusion[label].items())) for label in sorted(confusion)}
