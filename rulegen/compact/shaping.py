"""Moves on one rule: add the best term, drop the terms that do not pay, try a variation."""

from collections.abc import Sequence
from operator import add
from random import Random
from typing import NamedTuple

import numpy as np

from rulegen.compact.bitsets import Codes, histograms, weigh_terms
from rulegen.compact.cuts import best_cuts
from rulegen.compact.grid import LISTING_SHARE, Grid, Stakes, Term
from rulegen.numerics.kernel import Floats

_SAMPLED_ROWS = 256
_FINALISTS, _SAMPLED_ROWS_FOR_FINALISTS = 3, 4096
_FEWEST_FEATURES_OFFERED, _MOST_FEATURES_OFFERED = 2, 32
_OFFERS = 200
_MOST_TERMS = 12
_LOOK_AHEAD_SHARE = 0.8
_DROPS_LOOKING_AHEAD = (0, 1, 1, 1, 2, 2)
_DROPS_OTHERWISE = (0, 1, 1, 1, 1, 1)


class Shape(NamedTuple):
    terms: Sequence[Term]
    worth: float
    """What the rule saves in wrong verdicts, less the price of its terms."""


class Shaper:
    """The search sets `price`, of a condition, and `heat`: the mean loss that a move may bring."""

    def __init__(self, grid: Grid, rng: Random) -> None:
        self.price = self.heat = 0.0
        self.effort = 0
        self._grid, self._rng = grid, rng
        self._offers = [self._random_features() for _ in range(_OFFERS)]
        shape = (len(self._offers[0]), grid.slot_counts.max())
        self._totals = np.zeros((2, *shape), dtype=np.float32)
        self._accepted = np.zeros(shape, dtype=np.bool_)
        self._slot_scratch = np.zeros(shape[1], dtype=np.uint16)
        self._bit_scratch = np.zeros((2, len(grid.costs)), dtype=np.uint64)

    def _random_features(self) -> Codes:
        """About half of those that vary. Leaving some out lets weaker features be tried."""
        varied = np.flatnonzero(self._grid.varies).tolist()
        count = min(max(len(varied) // 2, _FEWEST_FEATURES_OFFERED), _MOST_FEATURES_OFFERED)
        return np.array(sorted(self._rng.sample(varied, min(count, len(varied)))), dtype=np.uint16)

    def slack(self) -> float:
        """How much worse the next move may make things."""
        return self.heat * self._rng.expovariate(1)

    def varied(self, shape: Shape, stakes: Stakes, room: float) -> Shape:
        """Drop some terms and grow others; keep the result unless it is too much worse."""
        look_ahead = self._rng.random() < _LOOK_AHEAD_SHARE
        drops = self._rng.choice(_DROPS_LOOKING_AHEAD if look_ahead else _DROPS_OTHERWISE)
        kept = self._rng.sample(shape.terms, max(len(shape.terms) - drops, 0))
        least = shape.worth - self.slack()
        variant = self.pruned(self.grown(kept, stakes, least, look_ahead), stakes, room)
        return variant if variant.worth >= least else shape

    def grown(
        self, terms: Sequence[Term], stakes: Stakes, least_worth: float, look_ahead: bool = True
    ) -> list[Term]:
        """Add terms while there is harm to shut out, and enough help left to be worth it."""
        grid, terms = self._grid, list(terms)
        stakes = stakes.within(grid.passing(terms))
        while (
            len(terms) < _MOST_TERMS
            and grid.weigh(stakes.harmed) > self.price
            and grid.weigh(stakes.helped) >= least_worth
        ):
            term = self._best_term(stakes, look_ahead)
            if term is None:
                break
            terms.append(term)
            stakes = stakes.within(term.rows)
        return terms

    def pruned(self, terms: Sequence[Term], stakes: Stakes, room: float) -> Shape:
        """Drop the least useful term until each pays its price and they fit in `room`."""
        grid, terms = self._grid, list(terms)
        while True:
            rows = np.array([term.rows for term in terms], np.uint64).reshape(-1, len(grid.costs))
            if_dropped = np.empty(len(terms), np.int64)
            gain = weigh_terms(rows, *stakes, grid.costs, self._bit_scratch, if_dropped)
            prices = [self.price * term.charge for term in terms]
            savings = list(map(add, if_dropped.tolist(), prices))
            if len(terms) <= room and max(savings, default=-1) < 0:
                return Shape(terms, gain - sum(prices))
            del terms[savings.index(max(savings))]

    def _best_term(self, stakes: Stakes, look_ahead: bool) -> Term | None:
        features = self._rng.choice(self._offers)
        merits, estimated = self._merits(stakes, features, look_ahead, _SAMPLED_ROWS)
        if estimated and not look_ahead:
            features = features[merits.argsort(kind="stable")[-_FINALISTS:]]
            merits, _ = self._merits(stakes, features, look_ahead, _SAMPLED_ROWS_FOR_FINALISTS)
        best = merits.argmax()
        if merits[best] <= 0:
            return None
        feature = features.item(best)
        return self._grid.term(feature, self._accepted[best, : self._grid.slot_counts[feature]])

    def _merits(
        self, stakes: Stakes, features: Codes, look_ahead: bool, most_rows: int
    ) -> tuple[Floats, bool]:
        self.effort += 1
        grid = self._grid
        self._totals.fill(0)
        helped, harmed = self._totals[0], self._totals[1]
        estimated = histograms(stakes.helped, grid.costs, grid.by_row, features, most_rows, helped)
        estimated |= histograms(stakes.harmed, grid.costs, grid.by_row, features, most_rows, harmed)
        merits = np.empty(len(features))
        best_cuts(
            helped,
            harmed,
            features,
            grid.slot_counts,
            grid.is_category,
            look_ahead,
            LISTING_SHARE * self.price,
            self._slot_scratch,
            merits,
            self._accepted,
        )
        return merits, estimated
