"""Cutting false positives out of the rules that flag them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

import numpy as np

from rulegen.model import Rule
from rulegen.numerics.hashing import row_hashes
from rulegen.numerics.kernel import Floats, Ints
from rulegen.update.cases import REVIEW_FEE, Cases
from rulegen.update.exceptions import Cut, Search, Spread
from rulegen.update.parts import may_cut
from rulegen.update.scales import Scale

_RECALL_BUDGET = 0.01
"""The most that clearing the required rows may cost."""
_TRIFLE = 0.001
"""Of recall: about what a scan loses with one port."""
_LEAST_REACH = 10
"""In conditions: what a rule is taken to be worth, whatever attacks the rows hold."""
_PATIENCE = 4
"""After so many false positives that do not pay for an exception, a rule's others will not."""


class _Pass(NamedTuple):
    required: bool
    """Whether it clears the required rows, at any price, or others, if they pay."""
    price: float
    """As a multiple of the usual one."""
    loss: float = 3
    """The weight of an attack that is seen to be lost, as a multiple of its own."""
    exact: bool = False
    cheaply: bool = True
    """An exception may lose few attacks for the rows that it clears, so dear ones come last."""


_PASSES = (
    _Pass(required=False, price=3, loss=1),
    _Pass(required=True, price=10),
    _Pass(required=True, price=10, exact=True),
    _Pass(required=True, price=2),
    _Pass(required=True, price=0.1, loss=30, exact=True),
    _Pass(required=True, price=0.1, loss=300, exact=True, cheaply=False),
)
_REQUIRED_CAUTION = 3


def narrowed(rules: list[Rule], cases: Cases, known: Mapping[str, int]) -> list[Rule]:
    """Each part of a rule has its id, and the part with the most attacks comes first.

    `known` are the attacks that each rule was learned from, which these rows may lack.
    """
    narrowing = _Narrowing(rules, cases, known)
    for own in _PASSES:
        narrowing.run(own)
    return narrowing.result()


class _Narrowing:
    def __init__(self, rules: list[Rule], cases: Cases, known: Mapping[str, int]) -> None:
        self._cases, self._known = cases, known
        self._old, self._rules = {rule.id: rule for rule in rules}, list(rules)
        self._free = {feature.name for feature in cases.features}
        tested = {c.feature for rule in rules for c in rule.conditions if may_cut(rule, c.feature)}
        features = [
            f for f in cases.schema.features if f.name in self._free | tested and f.type != "time"
        ]
        self._scales = {
            exact: {f.name: Scale(f, cases.dataset.ranked(f.name), exact) for f in features}
            for exact in (False, True)
        }
        self._false_positives = cases.calls & (cases.wanted == cases.default)
        self._budget = _RECALL_BUDGET
        self._spreads: dict[str, tuple[Spread, float]] = {}

    def run(self, own: _Pass) -> None:
        cases, position = self._cases, 0
        wanted = np.flatnonzero(self._false_positives & (cases.required == own.required))
        while position < len(self._rules):
            rule = self._rules[position]
            is_noisy = rule.verdict != cases.schema.default and len(cases.matching(rule, wanted))
            parts = self._parts(position, own, wanted) if is_noisy else [rule]
            self._rules[position : position + 1] = parts
            position += len(parts)

    def result(self) -> list[Rule]:
        """A rule goes back to what it was if other rules still flag all that it let go."""
        cases, rows = self._cases, np.flatnonzero(self._false_positives)
        cleared = rows[cases.verdicts(self._rules, rows) == cases.default]
        parts = {key: list(own) for key, own in groupby(self._rules, key=lambda rule: rule.id)}
        rules: list[Rule] = []
        for key, rule in self._old.items():
            own = parts.get(key, []) if len(cases.matching(rule, cleared)) else [rule]
            rules += sorted(own, key=self._attacks, reverse=True) if len(own) > 1 else own
        return rules

    def _attacks(self, rule: Rule) -> int:
        return int(self._cases.is_attack[self._cases.matching(rule)].sum())

    def _parts(self, position: int, own: _Pass, wanted: Ints) -> list[Rule]:
        cases, rule = self._cases, self._rules[position]
        rows = cases.matching(rule)
        gains, losses, shares = self._stakes(position, rows, wanted)
        spread, weight = self._spread(self._old[rule.id])
        caution = _REQUIRED_CAUTION if own.required else cases.caution
        usable = self._free | rule.by_feature.keys()
        scales = {name: scale for name, scale in self._scales[own.exact].items() if name in usable}
        price = own.price * cases.price
        reach = caution * (weight + _LEAST_REACH * price)
        search = Search(cases, scales, spread, reach, price, gains, losses * own.loss)
        room = cases.most_conditions - sum(each.size for each in self._rules)

        def is_acceptable(part: Rule, cut: Cut) -> bool:
            if cut.cost == math.inf or _growth(part, cut) > max(room, 0):
                return False
            rows = cut.released[gains[cut.released] > 0]
            cleared, lost = (
                (gains[rows] / cases.weights[rows]).sum(),
                (losses[cut.released] > 0).sum(),
            )
            if not own.required:
                return cut.cost < 1 and cases.is_net_gain(cleared, lost)
            recall, fair = shares[cut.released].sum(), math.sqrt(cleared / len(wanted))
            is_cheap = (lost <= cleared or recall <= _TRIFLE) and recall <= fair * self._budget
            return bool(recall <= self._budget and (is_cheap or not own.cheaply))

        least = 0 if own.required else cases.change_cost(len(self._old))
        done, waiting, failures, saved = [], [(rule, rows)], 0, 0.0
        if gains.sum() <= least:
            return [rule]
        while waiting:
            part, rows = waiting.pop()
            seeds = rows[gains[rows] > 0]
            may_pay = failures < _PATIENCE and gains[seeds].sum() > price * REVIEW_FEE
            if not len(seeds) or not (own.required or may_pay):
                done.append(part)
                continue
            cuts = list(search.cuts(part, rows, seed := _most_typical(seeds, search)))
            if not own.cheaply:
                cuts.append(search.tightest(part, rows, seed))
            if fitting := [cut for cut in cuts if is_acceptable(part, cut)]:
                cut = min(fitting, key=lambda cut: cut.cost)
                saved += gains[cut.released].sum() * (1 - cut.cost)
                room -= _growth(part, cut)
                self._budget -= shares[cut.released].sum() * own.required
                waiting += [(each, cases.matching(each, rows)) for each in reversed(cut.parts)]
            else:
                gains[cuts[-1].released] = gains[seed] = 0
                waiting.append((part, rows))
                failures += 1
        return done if own.required or saved > least else [rule]

    def _stakes(self, position: int, rows: Ints, wanted: Ints) -> tuple[Floats, Floats, Floats]:
        """By row, if this rule lets it go: the gain, the loss, and the loss of recall."""
        cases, rules = self._cases, self._rules
        now = cases.verdicts(rules, rows)
        then = cases.verdicts([*rules[:position], *rules[position + 1 :]], rows)
        gains, losses, shares = np.zeros((3, len(cases.wanted)))
        cleared = np.isin(rows, wanted) & (now == cases.number(rules[position].verdict))
        # A row that another rule flags too is only half way to being cleared.
        gains[rows] = cleared * cases.weights[rows] / np.where(then == cases.default, 1, 2)
        missed = cases.is_attack[rows] & (now != cases.default) & (then == cases.default)
        losses[rows] = (missed | (now == cases.wanted[rows]) & (then != now)) * cases.weights[rows]
        shares[rows] = (losses[rows] > 0) * cases.recall_shares[rows]
        return gains, losses, shares

    def _spread(self, rule: Rule) -> tuple[Spread, float]:
        """With the weight of its attacks."""
        if rule.id not in self._spreads:
            cases = self._cases
            attacks = cases.matching(rule, np.flatnonzero(cases.is_attack))
            absent = max(self._known.get(rule.id, 0) - len(attacks), 0)
            typical = cases.weights[cases.is_attack].sum() / max(cases.is_attack.sum(), 1)
            weight = cases.weights[attacks].sum() + absent * typical
            self._spreads[rule.id] = Spread(rule, attacks, self._scales[False]), weight
        return self._spreads[rule.id]


def _growth(rule: Rule, cut: Cut) -> int:
    return sum(part.size for part in cut.parts) - rule.size


def _most_typical(seeds: Ints, search: Search) -> int:
    """Of equals the one with the least hash, which no order of the rows changes."""
    likeness = np.zeros(len(seeds))
    for scale in search.scales.values():
        cells = scale.cells(seeds)
        likeness += np.bincount(cells, search.gains[seeds])[cells]
    best = seeds[likeness >= likeness.max() * (1 - 1e-9)]
    dataset = search.cases.dataset
    return int(best[row_hashes(dataset.take(best)).argmin()])
