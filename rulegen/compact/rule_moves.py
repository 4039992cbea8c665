"""Moves on one rule: add the best term, drop the terms that do not pay, try a variation."""

from collections.abc import Sequence
from operator import add
from random import Random
from typing import NamedTuple

import numpy as np

from rulegen.compact.bit_table import LISTING_SHARE, BitTable, Effect, Term
from rulegen.compact.bitsets import Codes, histograms, weigh_terms
from rulegen.compact.cuts import best_cuts
from rulegen.numerics.kernel import Floats

_SAMPLED_ROWS = 256
_FINALISTS, _SAMPLED_ROWS_FOR_FINALISTS = 3, 4096
_FEWEST_FEATURES, _MOST_FEATURES = 2, 32
_FEATURE_SUBSETS = 200
_MOST_TERMS = 12
_LOOK_AHEAD_SHARE = 0.8
_DROPS_LOOKING_AHEAD = (0, 1, 1, 1, 2, 2)
_DROPS_OTHERWISE = (0, 1, 1, 1, 1, 1)


class ScoredRule(NamedTuple):
    terms: Sequence[Term]
    worth: float
    """What the rule saves in wrong verdicts, less the price of its terms."""


class RuleMoves:
    """The search sets a condition's `price`, and `temperature`: the mean loss a move may bring."""

    def __init__(self, table: BitTable, rng: Random) -> None:
        self.price = self.temperature = 0.0
        self.effort = 0
        self._table, self._rng = table, rng
        self._subsets = [self._random_features() for _ in range(_FEATURE_SUBSETS)]
        shape = (len(self._subsets[0]), table.bin_counts.max())
        self._totals = np.zeros((2, *shape), dtype=np.float32)
        self._accepted = np.zeros(shape, dtype=np.bool_)
        self._bin_scratch = np.zeros(shape[1], dtype=np.uint16)
        self._bit_scratch = np.zeros((2, len(table.costs)), dtype=np.uint64)

    def _random_features(self) -> Codes:
        """About half of those that vary. Leaving some out lets weaker features be tried."""
        varied = np.flatnonzero(self._table.varies).tolist()
        count = min(max(len(varied) // 2, _FEWEST_FEATURES), _MOST_FEATURES)
        return np.array(sorted(self._rng.sample(varied, min(count, len(varied)))), dtype=np.uint16)

    def slack(self) -> float:
        """How much worse the next move may make things."""
        return self.temperature * self._rng.expovariate(1)

    def varied(self, rule: ScoredRule, effect: Effect, room: float) -> ScoredRule:
        """Drop some terms and grow others; keep the result unless it is too much worse."""
        look_ahead = self._rng.random() < _LOOK_AHEAD_SHARE
        drops = self._rng.choice(_DROPS_LOOKING_AHEAD if look_ahead else _DROPS_OTHERWISE)
        kept = self._rng.sample(rule.terms, max(len(rule.terms) - drops, 0))
        least = rule.worth - self.slack()
        variant = self.pruned(self.grown(kept, effect, least, look_ahead), effect, room)
        return variant if variant.worth >= least else rule

    def grown(
        self, terms: Sequence[Term], effect: Effect, least_worth: float, look_ahead: bool = True
    ) -> list[Term]:
        """Add terms while there is harm to shut out, and enough help left to be worth it."""
        table, terms = self._table, list(terms)
        effect = effect.within(table.passing(terms))
        while (
            len(terms) < _MOST_TERMS
            and table.weigh(effect.harmed) > self.price
            and table.weigh(effect.helped) >= least_worth
        ):
            term = self._best_term(effect, look_ahead)
            if term is None:
                break
            terms.append(term)
            effect = effect.within(term.rows)
        return terms

    def pruned(self, terms: Sequence[Term], effect: Effect, room: float) -> ScoredRule:
        """Drop the least useful term until each pays its price and they fit in `room`."""
        table, terms = self._table, self._refitted(terms, effect)
        while True:
            rows = np.array([term.rows for term in terms], np.uint64).reshape(-1, len(table.costs))
            if_dropped = np.empty(len(terms), np.int64)
            gain = weigh_terms(
                rows, effect.helped, effect.harmed, table.costs, self._bit_scratch, if_dropped
            )
            prices = [self.price * term.charges[effect.alerts] for term in terms]
            savings = list(map(add, if_dropped.tolist(), prices))
            if len(terms) <= room and max(savings, default=-1) < 0:
                return ScoredRule(terms, gain - sum(prices))
            del terms[savings.index(max(savings))]

    def _refitted(self, terms: Sequence[Term], effect: Effect) -> list[Term]:
        """Each list with just the categories that pay for their place, given the other terms."""
        table, terms = self._table, list(terms)
        for at, term in enumerate(terms):
            if not table.is_category[term.feature]:
                continue
            alone = effect.within(table.passing(terms[:at] + terms[at + 1 :]))
            sizes = table.bins[term.feature].sizes
            self._fill(alone, np.array([term.feature], dtype=np.uint16), len(table.data))
            helped, harmed = self._totals[:, 0, : len(sizes)]
            gains = helped - harmed if effect.alerts else harmed - helped
            listed = gains > LISTING_SHARE * self.price * sizes
            terms[at] = table.term(term.feature, listed == effect.alerts)
        return terms

    def _best_term(self, effect: Effect, look_ahead: bool) -> Term | None:
        features = self._rng.choice(self._subsets)
        merits, estimated = self._merits(effect, features, look_ahead, _SAMPLED_ROWS)
        if estimated and not look_ahead:
            features = features[merits.argsort(kind="stable")[-_FINALISTS:]]
            merits, _ = self._merits(effect, features, look_ahead, _SAMPLED_ROWS_FOR_FINALISTS)
        best = merits.argmax()
        if merits[best] <= 0:
            return None
        feature = features.item(best)
        return self._table.term(feature, self._accepted[best, : self._table.bin_counts[feature]])

    def _merits(
        self, effect: Effect, features: Codes, look_ahead: bool, most_rows: int
    ) -> tuple[Floats, bool]:
        self.effort += 1
        table, estimated = self._table, self._fill(effect, features, most_rows)
        helped, harmed = self._totals[0], self._totals[1]
        merits = np.empty(len(features))
        best_cuts(
            helped,
            harmed,
            features,
            table.bin_counts,
            table.is_category,
            effect.alerts,
            look_ahead,
            LISTING_SHARE * self.price,
            self._bin_scratch,
            merits,
            self._accepted,
        )
        return merits, estimated

    def _fill(self, effect: Effect, features: Codes, most_rows: int) -> bool:
        """Make the features' histograms. True if they are estimated from a sample."""
        table, totals = self._table, self._totals
        totals[:, : len(features)] = 0
        estimated = histograms(
            effect.helped, table.costs, table.by_row, features, most_rows, totals[0]
        )
        return estimated | histograms(
            effect.harmed, table.costs, table.by_row, features, most_rows, totals[1]
        )
