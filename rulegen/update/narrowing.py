"""Cutting false positives out of the rules that flag them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from rulegen.model import Rule
from rulegen.model.condition import Mask
from rulegen.numerics.hashing import row_hashes
from rulegen.numerics.kernel import Floats, Ints
from rulegen.update.cases import CHANGE_FEE, HURDLE, Cases
from rulegen.update.draft import Draft, Limits
from rulegen.update.exceptions import Cut, Search, Spread
from rulegen.update.parts import matching, may_cut
from rulegen.update.scales import Scale

RECALL_BUDGET = 0.01
"""The most that clearing the required rows may cost."""

_REQUIRED_CAUTION = 4
_REQUIRED_LOSS = 10
"""For those rows, the weight of an attack that is seen to be lost, against one that may be."""
_REQUIRED_PRICE = 0.25
_LEAST_REACH = 20
"""In conditions: what any rule is taken to be worth."""


def narrowed(draft: Draft, cases: Cases, limits: Limits, known: Mapping[str, int]) -> Draft:
    """`known` are the attacks that each rule was learned from, which these rows may lack."""
    start = _Narrowing(cases, limits, known, draft)
    result = start.by_price(draft)
    # Cheap exceptions first, so that one dear row cannot use up the budget of all the others.
    for exact, in_proportion in ((False, True), (True, True), (True, False)):
        result = start.by_demand(result, exact, in_proportion)
    return _without_idle_changes(draft, result, cases)


@dataclass(frozen=True)
class _Pass:
    wanted: Mask
    scales: Mapping[str, Scale]
    caution: float
    loss: float
    price: float
    accepts: Callable[[Cut, Floats], bool]
    """Given each row's share of recall, if the rule lets it go."""
    patience: float


class _Narrowing:
    def __init__(self, cases: Cases, limits: Limits, known: Mapping[str, int], old: Draft) -> None:
        self._cases, self._limits, self._known = cases, limits, known
        self._old = {rule.id: rule for rule in old.rules}
        tested = {c.feature for r in old.rules for c in r.conditions if may_cut(r, c.feature)}
        self._free = {feature.name for feature in cases.features}
        self._scales = {
            exact: {
                own.name: Scale(own, cases.dataset.ranked(own.name), exact)
                for own in cases.schema.features
                if own.name in self._free | tested and own.type != "time"
            }
            for exact in (False, True)
        }
        self._is_benign = cases.wanted == cases.default
        self._budget = RECALL_BUDGET
        self._spreads: dict[str, tuple[Spread, float]] = {}

    def by_price(self, draft: Draft) -> Draft:
        cases = self._cases
        wanted = cases.calls & ~cases.required & self._is_benign
        price = cases.price * HURDLE
        own = _Pass(
            wanted, self._scales[False], cases.caution, 1, price, lambda c, _: c.cost < 1, 4
        )
        return self._run(draft, own)

    def by_demand(self, draft: Draft, exact: bool, in_proportion: bool) -> Draft:
        cases = self._cases
        wanted = cases.required & self._is_benign

        def accepts(cut: Cut, shares: Floats) -> bool:
            fair = RECALL_BUDGET * wanted[cut.released].sum() / wanted.sum()
            return bool(
                shares[cut.released].sum() <= min(self._budget, fair if in_proportion else 1)
            )

        price = cases.price * _REQUIRED_PRICE
        scales = self._scales[exact]
        own = _Pass(wanted, scales, _REQUIRED_CAUTION, _REQUIRED_LOSS, price, accepts, np.inf)
        return self._run(draft, own)

    def _run(self, draft: Draft, own: _Pass) -> Draft:
        cases, position = self._cases, 0
        wanted = np.flatnonzero(own.wanted)
        while position < len(draft.rules) and len(wanted):
            rule, parts = draft.rules[position], [draft.rules[position]]
            if rule.verdict != cases.schema.default and len(_among(rule, wanted, cases)):
                parts = self._parts(draft, position, own)
            draft, position = draft.replacing(position, parts), position + len(parts)
        return draft

    def _parts(self, draft: Draft, position: int, own: _Pass) -> list[Rule]:
        """What is left of one rule. The part with the most attacks comes first."""
        cases, rule = self._cases, draft.rules[position]
        rows = matching(rule, cases)
        gains, losses, shares = self._stakes(draft, position, rows, own)
        spread, weight = self._spread(rule)
        scales = {n: s for n, s in own.scales.items() if n in self._free or n in rule.by_feature}
        reach = own.caution * (weight + _LEAST_REACH * cases.price)
        search = Search(cases, scales, spread, reach, own.price, gains, losses)
        done: list[tuple[int, Rule]] = []
        waiting, room = [(rule, rows)], self._limits.conditions - draft.size
        while waiting:
            part, rows = waiting.pop()
            cut = self._cut(search, part, rows, own, shares, room)
            if cut is None:
                done.append((int(cases.is_attack[rows].sum()), part))
                continue
            room -= sum(each.size for each in cut.parts) - part.size
            self._budget -= shares[cut.released].sum() * (own.patience == np.inf)
            waiting += [(each, _among(each, rows, cases)) for each in reversed(cut.parts)]
        return [part for _, part in sorted(done, key=lambda entry: -entry[0])]

    def _cut(
        self, search: Search, rule: Rule, rows: Ints, own: _Pass, shares: Floats, room: float
    ) -> Cut | None:
        failures = 0
        while len(seeds := rows[search.gains[rows] > 0]) and failures < own.patience:
            if own.patience < np.inf and search.gains[seeds].sum() < own.price * CHANGE_FEE:
                break
            seed = _most_typical(seeds, search)
            cuts = list(search.cuts(rule, rows, seed))
            fitting = (c for c in cuts if sum(part.size for part in c.parts) - rule.size <= room)
            accepted = [cut for cut in fitting if cut.cost < np.inf and own.accepts(cut, shares)]
            if accepted:
                return min(accepted, key=lambda cut: cut.cost)
            search.gains[np.append(cuts[-1].released if len(cuts) > 1 else rows, seed)] = 0
            failures += 1
        return None

    def _stakes(
        self, draft: Draft, position: int, rows: Ints, own: _Pass
    ) -> tuple[Floats, Floats, Floats]:
        """By row, if this rule lets it go: the gain, the loss, and the loss of recall."""
        cases, rule = self._cases, draft.rules[position]
        now = cases.verdicts(draft.rules, rows)
        then = cases.verdicts(draft.replacing(position, []).rules, rows)
        gains, losses, shares = np.zeros((3, len(cases.wanted)))
        cleared = own.wanted[rows] & (now == cases.number(rule.verdict))
        # A row that another rule flags too is only half way to being cleared.
        gains[rows] = cleared * cases.weights[rows] / np.where(then == cases.default, 1, 2)
        missed = cases.is_attack[rows] & (now != cases.default) & (then == cases.default)
        broken = missed | (now == cases.wanted[rows]) & (then != now)
        losses[rows] = broken * cases.weights[rows] * own.loss
        shares[rows] = missed * cases.recall_shares[rows]
        return gains, losses, shares

    def _spread(self, part: Rule) -> tuple[Spread, float]:
        """Of the whole rule as it was, with the weight of its attacks."""
        if part.id not in self._spreads:
            cases, rule = self._cases, self._old[part.id]
            rows = matching(rule, cases)
            attacks = rows[cases.is_attack[rows]]
            absent = max(self._known.get(rule.id, 0) - len(attacks), 0)
            typical = cases.weights[cases.is_attack].sum() / max(cases.is_attack.sum(), 1)
            weight = cases.weights[attacks].sum() + absent * typical
            self._spreads[part.id] = Spread(rule, attacks, self._scales[False]), weight
        return self._spreads[part.id]


def _among(rule: Rule, rows: Ints, cases: Cases) -> Ints:
    for condition in rule.conditions:
        rows = rows[cases.rows.where(condition, rows)]
    return rows


def _most_typical(seeds: Ints, search: Search) -> int:
    """Of equals the one with the least hash, which no order of the rows changes."""
    likeness = np.zeros(len(seeds))
    for scale in search.scales.values():
        cells = scale.cells(seeds)
        likeness += np.bincount(cells, search.gains[seeds])[cells]
    best = seeds[likeness >= likeness.max() * (1 - 1e-9)]
    return int(best[row_hashes(search.cases.dataset.take(best)).argmin()])


def _without_idle_changes(old: Draft, new: Draft, cases: Cases) -> Draft:
    """A rule goes back to what it was if other rules still flag all that it let go."""
    parts = {key: list(own) for key, own in groupby(new.rules, key=lambda rule: rule.id)}
    flagged = np.flatnonzero(cases.calls & (cases.wanted == cases.default))
    cleared = flagged[cases.verdicts(new.rules, flagged) == cases.default]
    rules: list[Rule] = []
    for rule in old.rules:
        own = parts.get(rule.id, [])
        rules += own if own == [rule] or len(_among(rule, cleared, cases)) else [rule]
    return replace(new, rules=tuple(rules))
