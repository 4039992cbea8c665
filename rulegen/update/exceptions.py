"""Finding the narrowest exception that takes some false positives out of a rule.

Any number that happens to part them from today's attacks would clear them, and lose the same
attack on the next network. So an exception also pays for its share of all that the rule could
match, as if each feature varied on its own.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rulegen.model import Categories, Condition, Range, Rule, TreeCondition
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Floats, Ints
from rulegen.update.cases import REVIEW_FEE, Cases
from rulegen.update.parts import may_cut, without
from rulegen.update.scales import Scale

_MOST_CONDITIONS = 4
_MOST_ENDS = 32
_UNSEEN_SHARE = 0.25
"""Of a category feature that a rule does not test: the values that no row has shown yet."""
_SHIFTING_SHARE = 0.2
"""Of an amount: what any new bound loses, since sizes and times differ between networks."""


@dataclass(frozen=True, eq=False)
class Spread:
    """How the records that a rule could match are spread over each feature's values.

    Half as its attacks are, and half evenly.
    """

    rule: Rule
    attacks: Ints
    scales: Mapping[str, Scale]

    @cached_property
    def by_rank(self) -> dict[str, Floats]:
        return {name: self._of(scale) for name, scale in self.scales.items()}

    def share(self, conditions: Sequence[Condition]) -> float:
        own, share = self.rule.by_feature, 1.0
        for condition in conditions:
            name = condition.feature
            if name in self.scales and condition != own.get(name):
                share *= self.by_rank[name][self.scales[name].column.accepted(condition)].sum()
        return share

    def unknown(self, scale: Scale) -> float:
        """The share that any new condition on this feature gives up."""
        is_open = (
            scale.feature.type == "category" and scale.feature.name not in self.rule.by_feature
        )
        return _SHIFTING_SHARE * scale.is_amount + _UNSEEN_SHARE * is_open

    def _of(self, scale: Scale) -> Floats:
        column, own = scale.column, self.rule.by_feature.get(scale.feature.name)
        even = 1 / np.bincount(scale.cell_of_rank)[scale.cell_of_rank]
        even[-1] = scale.feature.stand_in is None and column.is_missing().any()
        even *= 1 if own is None else column.accepted(own)
        seen = np.bincount(column.ranks[self.attacks], minlength=len(even))
        spread = even / (even.sum() or 1) + seen / (seen.sum() or 1)
        shares: Floats = spread / (spread.sum() or 1) * (1 - self.unknown(scale))
        return shares


class Cut(NamedTuple):
    parts: list[Rule]
    """What is left of the rule."""
    released: Ints
    """The rows that none of them matches."""
    cost: float
    """For each unit of the weight that it clears."""


@dataclass(frozen=True, eq=False)
class Search:
    cases: Cases
    scales: Mapping[str, Scale]
    spread: Spread
    reach: float
    """The cost of giving up all that the rule could match."""
    price: float
    gains: Floats
    losses: Floats
    """Both by row, if the rule no longer matches it."""

    def cuts(self, rule: Rule, rows: Ints, seed: int) -> Iterator[Cut]:
        """Ever narrower ones, each of which releases the seed. `rows` are those that it matches."""
        exception: list[TreeCondition] = []
        inside, share = rows, self.spread.share(rule.conditions)
        yield self._cut(rule, rows, exception)
        while len(exception) < _MOST_CONDITIONS:
            taken = {condition.feature for condition in exception}
            free = (n for n in self.scales if n not in taken and may_cut(rule, n))
            options = [self._best_on(name, rule, inside, seed, share, len(taken)) for name in free]
            if not (options := [option for option in options if option[0] < math.inf]):
                return
            _, condition, narrowing = min(options, key=lambda option: option[0])
            exception.append(condition)
            inside, share = inside[self.cases.rows.where(condition, inside)], share * narrowing
            yield self._cut(rule, rows, exception)
            if not self.losses[inside].any() and self.reach * share < self.price * rule.size:
                return

    def tightest(self, rule: Rule, rows: Ints, seed: int) -> Cut:
        """The seed's own values, on as few features as part it from the attacks."""
        free = (scale for name, scale in self.scales.items() if may_cut(rule, name))
        left = [scale.around(seed) for scale in free]
        exception: list[TreeCondition] = []
        objecting = rows[self.losses[rows] > 0]
        while left and (len(objecting) or not exception):
            left.sort(key=lambda own: -self.cases.rows.where(own, objecting).sum())
            exception.append(left.pop())
            objecting = objecting[self.cases.rows.where(exception[-1], objecting)]
        return self._cut(rule, rows, exception[:_MOST_CONDITIONS])

    def _cut(self, rule: Rule, rows: Ints, exception: Sequence[TreeCondition]) -> Cut:
        kept: list[tuple[int, float, Rule]] = []
        released, share = np.ones(len(rows), dtype=bool), 0.0
        for part in without(rule, exception, self.cases):
            own, matched = self.spread.share(part.conditions), self._matched(part, rule, rows)
            if self.losses[rows[matched]].sum() + self.reach * own > self.price * part.size or (
                self.cases.is_attack[rows[matched]].any() and not kept
            ):
                kept.append((-int(self.cases.is_attack[rows[matched]].sum()), -own, part))
                released, share = released & ~matched, share + own
        parts = [part for *_, part in sorted(kept, key=lambda entry: entry[:2])]
        items = sum(part.items + part.size for part in parts) - rule.items - rule.size
        cost = self.losses[rows[released]].sum() + self.price * (max(items / 2, 0) + REVIEW_FEE)
        cost += self.reach * max(self.spread.share(rule.conditions) - share, 0)
        gain = self.gains[rows[released]].sum()
        return Cut(parts, rows[released], cost / gain if gain else math.inf)

    def _matched(self, part: Rule, rule: Rule, rows: Ints) -> Mask:
        matched = np.ones(len(rows), dtype=bool)
        for condition in set(part.conditions) - set(rule.conditions):
            matched &= self.cases.rows.where(condition, rows)
        return matched

    def _best_on(
        self, name: str, rule: Rule, rows: Ints, seed: int, share: float, depth: int
    ) -> tuple[float, TreeCondition, float]:
        """A rough cost, the condition, and the share of the feature's spread that it takes."""
        scale, own = self.scales[name], rule.by_feature.get(name)
        spread = self.spread.by_rank[name]
        spread = spread if own is None else spread * scale.column.accepted(own)
        spread = scale.totals(
            scale.cell_of_rank, spread / (1 if own is None else spread.sum() or 1)
        )
        cells, at = scale.cells(rows), int(scale.cells(np.array([seed]))[0])
        gains = scale.totals(cells, self.gains[rows])
        costs = scale.totals(cells, self.losses[rows]) + self.reach * share * spread
        part = self.price * (rule.size + depth + 1)
        fixed = self.price * (REVIEW_FEE + (own is None)) + depth * part
        if own == self.spread.rule.by_feature.get(name):
            fixed += self.reach * share * self.spread.unknown(scale)
        if scale.feature.type == "category":
            chosen = np.arange(len(gains)) == at
            if own is None:  # the rule will list only what its attacks have
                attacks = scale.totals(cells, self.cases.is_attack[rows].astype(np.float64)) > 0
                fixed += costs[~attacks & ~chosen].sum()
                fixed += self.price * attacks.sum() / 2
            cost, listed = _best_list(gains, costs, at, fixed)
            condition, taken = scale.listing(listed), spread[listed].sum()
        elif at == scale.missing:
            cost, condition = (costs[at] + fixed) / gains[at], Range.only_missing(name)
            taken = spread[at]
        else:
            cost, first, last = _best_span(gains[:-1], costs[:-1], at, fixed, part)
            condition = scale.between(first, last)
            taken = spread[:-1][first : None if last is None else last + 1].sum()
        is_all = isinstance(own, Range | Categories) and own & condition == own
        return math.inf if is_all or taken > 1 - 1e-9 else cost, condition, taken


def _best_list(gains: Floats, costs: Floats, seed: int, fixed: float) -> tuple[float, Ints]:
    others = np.flatnonzero(gains)
    others = others[others != seed]
    order = np.append(seed, others[(costs[others] / gains[others]).argsort(kind="stable")])
    ratios = (costs[order].cumsum() + fixed) / gains[order].cumsum()
    return float(ratios.min()), order[: ratios.argmin() + 1]


def _best_span(
    gains: Floats, costs: Floats, seed: int, fixed: float, part: float
) -> tuple[float, int | None, int | None]:
    """A span that is closed at both ends leaves two parts of the rule, so it costs one more."""
    wanted = np.flatnonzero(gains)
    firsts = np.append(_thinned(wanted[wanted <= seed][::-1]), 0)
    lasts = np.append(_thinned(wanted[wanted >= seed]), len(gains) - 1)

    def sums(amounts: Floats) -> Floats:
        running = np.append(0, amounts.cumsum())
        between: Floats = running[lasts + 1] - running[firsts][:, None]
        return between

    spans = sums(costs) + fixed
    spans[:-1, :-1] += part
    ratios = spans / np.maximum(sums(gains), gains[seed])
    ratios[-1, -1] = math.inf
    first, last = np.unravel_index(ratios.argmin(), ratios.shape)
    return (
        float(ratios.min()),
        None if first == len(firsts) - 1 else int(firsts[first]),
        None if last == len(lasts) - 1 else int(lasts[last]),
    )


def _thinned(ends: Ints) -> Ints:
    """Fewer of them the further they are from the first."""
    if len(ends) <= _MOST_ENDS:
        return ends
    return ends.take(np.unique(np.geomspace(1, len(ends), _MOST_ENDS).round().astype(np.intp)) - 1)
