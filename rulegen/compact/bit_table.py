"""The rows as bitsets and bins, and rules in the form that the search works on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from operator import and_
from typing import NamedTuple

import numpy as np

from rulegen.compact.bins import Bins, category_bins, number_bins
from rulegen.compact.bitsets import ROW_COST, WORD, Bits, pack, select, weigh
from rulegen.model import Condition, Dataset, Range, Rule, RuleSet
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Floats, Ints

LISTING_SHARE = 0.4
"""Each category in a list, after the first, costs this share of a condition."""

_COST_BITS = 4
_CACHED_TERMS = 2048


class Term(NamedTuple):
    """One condition: a bound, a list of categories or a test for missing."""

    feature: int
    accepted: Mask
    rows: Bits
    charges: tuple[float, float]
    """What it pays, in conditions: in a rule for the default verdict, and in one that alerts.

    Either way a list names the categories that lead to an alert, so that an unseen one does not.
    """


class Draft(NamedTuple):
    terms: Sequence[Term]
    verdict: int
    rows: Bits


class Effect(NamedTuple):
    """The rows that a rule would put right, and those it would get wrong, by taking them."""

    helped: Bits
    harmed: Bits
    alerts: bool

    def within(self, rows: Bits) -> "Effect":
        return Effect(self.helped & rows, self.harmed & rows, self.alerts)


def size(drafts: Iterable[Draft]) -> int:
    return sum(len(draft.terms) for draft in drafts)


class BitTable:
    def __init__(self, dataset: Dataset, start: RuleSet) -> None:
        assert dataset.weights is not None
        self.schema = schema = start.schema
        # Rows that a rule treats alike sit together, which keeps the search in the CPU's cache.
        kind = start.decide(dataset.rows).astype(np.int64) * len(schema.classes)
        rows, self.costs = _in_words(_whole_costs(dataset.weights), kind + dataset.labels.ranks)
        self.data = dataset.take(rows)
        self.row_count = len(dataset)
        self.every_row = pack(rows >= 0)
        labels = self.data.labels.ranks
        self.classes = [pack(labels == label) for label in range(len(schema.classes))]
        self.default = schema.classes.index(schema.default)

        self.bins = list(_bins(dataset, start))
        self.bin_counts = np.array([len(bins) for bins in self.bins])
        self.is_category = np.array([feature.type == "category" for feature in schema.features])
        self._by_feature = [bins.of_rank[bins.column.ranks[rows]] for bins in self.bins]
        self.by_row = np.ascontiguousarray(np.transpose(self._by_feature))
        self.varies = [codes.min() < codes.max() for codes in self._by_feature]
        self._positions = {feature.name: at for at, feature in enumerate(schema.features)}
        self._cached_term = lru_cache(_CACHED_TERMS)(self._new_term)

    def weigh(self, rows: Bits) -> int:
        return weigh(rows, self.costs)

    def term(self, feature: int, accepted: Mask) -> Term:
        return self._cached_term(feature, accepted.tobytes())

    def _new_term(self, feature: int, accepted_bytes: bytes) -> Term:
        accepted = np.frombuffer(accepted_bytes, dtype=np.bool_)
        rows = np.empty_like(self.every_row)
        select(self._by_feature[feature], accepted, rows)
        sizes = self.bins[feature].sizes * self.is_category[feature]
        listed = int(sizes @ ~accepted), int(sizes @ accepted)
        as_default, as_alert = (1 + LISTING_SHARE * max(count - 1, 0) for count in listed)
        return Term(feature, accepted, rows, (as_default, as_alert))

    def passing(self, terms: Iterable[Term]) -> Bits:
        return reduce(and_, (term.rows for term in terms), self.every_row)

    def draft(self, terms: Sequence[Term], verdict: int) -> Draft:
        return Draft(terms, verdict, self.passing(terms))

    def draft_of(self, rule: Rule) -> Draft:
        terms = []
        for condition in rule.conditions:
            feature = self._positions[condition.feature]
            terms += [self.term(feature, self.bins[feature].accepted(c)) for c in _parts(condition)]
        return self.draft(terms, self.schema.classes.index(rule.verdict))

    def right_from(self, drafts: Sequence[Draft]) -> list[Bits]:
        """For each position, and the end: the rows that the list from there on gets right."""
        right = [self.classes[self.default]]
        for draft in reversed(drafts):
            right.append(right[-1] & ~draft.rows | self.classes[draft.verdict] & draft.rows)
        return right[::-1]

    def loss(self, drafts: Sequence[Draft]) -> int:
        return self.weigh(self.every_row & ~self.right_from(drafts)[0])

    def charge(self, drafts: Sequence[Draft]) -> float:
        return sum(term.charges[d.verdict != self.default] for d in drafts for term in d.terms)

    def effect(self, verdict: int, undecided: Bits, right_otherwise: Bits) -> Effect:
        changed = undecided & (self.classes[verdict] ^ right_otherwise)
        return Effect(
            changed & ~right_otherwise, changed & right_otherwise, verdict != self.default
        )


def _whole_costs(weights: Floats) -> Ints:
    """Rounded to a few significant bits, so that there are few different costs."""
    fraction, exponent = np.frexp(weights * ROW_COST)
    rounded = np.ldexp(np.rint(np.ldexp(fraction, _COST_BITS)), exponent - _COST_BITS)
    costs: Ints = np.ceil(rounded).astype(np.int64)
    return costs


def _in_words(costs: Ints, kind: Ints) -> tuple[Ints, Ints]:
    """The row for each bit, with -1 where a word is filled up, and the cost for each word."""
    distinct, counts = np.unique(costs, return_counts=True)
    gaps = -counts % WORD
    rows = np.insert(np.lexsort((kind, costs)), counts.cumsum().repeat(gaps), -1)
    return rows, distinct.repeat((counts + gaps) // WORD)


def _bins(dataset: Dataset, start: RuleSet) -> Iterator[Bins]:
    known: defaultdict[str, list[Condition]] = defaultdict(list)
    for rule in start.rules:
        for condition in rule.conditions:
            known[condition.feature].append(condition)
    # A rare class's rows weigh more, so that bins are finer where its values lie.
    mass = 1 / np.sqrt(np.bincount(dataset.labels.ranks)[dataset.labels.ranks])
    for feature in start.schema.features:
        column = dataset.ranked(feature.name)
        if feature.type == "category":
            yield category_bins(column, known[feature.name])
        else:
            yield number_bins(column, mass, known[feature.name])


def _parts(condition: Condition) -> list[Condition]:
    """A range with two bounds is two conditions."""
    if len(condition.tests) < 2:
        return [condition]
    return [
        Range(feature=condition.feature, missing=condition.missing, **{side: bound})
        for side, bound in condition.tests.items()
    ]
