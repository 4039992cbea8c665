"""From slots back to conditions on the values themselves."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rulegen.compact.bitsets import WORD, Bits, pack, rows_in
from rulegen.compact.grid import Draft, Grid, Stakes, Term
from rulegen.model import Categories, Condition, Range, Rule, conjoin
from rulegen.numerics.kernel import Ints
from rulegen.numerics.threshold import threshold_between


def finished(grid: Grid, drafts: Sequence[Draft]) -> Iterator[Rule]:
    """Each rule in turn, with its terms made exact. No step costs more than it saves."""
    undecided = grid.every_row
    for draft, right_otherwise in zip(drafts, grid.right_from(drafts)[1:], strict=True):
        stakes = grid.stakes(draft.verdict, undecided, right_otherwise)
        terms, conditions = list(draft.terms), []
        for at, term in enumerate(terms):
            node = undecided & grid.passing(terms[:at] + terms[at + 1 :])
            condition = _condition(grid, term, node, stakes, draft.verdict != grid.default)
            terms[at] = term._replace(rows=pack(grid.data.rows.where(condition)))
            conditions.append(condition)
        merged, rows = conjoin(conditions), grid.passing(terms)
        if merged is not None and (rows & stakes.helped).any():
            undecided = undecided & ~rows
            # The condition that narrows the traffic most reads best first.
            narrowest = sorted(merged, key=lambda c: grid.weigh(_rows(grid, c)))
            yield Rule(tuple(narrowest), grid.schema.classes[draft.verdict])


def _rows(grid: Grid, condition: Condition) -> Bits:
    return pack(grid.data.rows.where(condition)) & grid.every_row


def _condition(grid: Grid, term: Term, node: Bits, stakes: Stakes, alerts: bool) -> Condition:
    """`node` is the rows that this term alone decides. A value that none has gives no alert."""
    feature, column = grid.schema.features[term.feature], grid.slots[term.feature].column
    ranks = grid.data.ranked(feature.name).ranks
    helped, harmed = map(rows_in, stakes.within(node))
    at_stake = np.concatenate([helped, harmed])
    condition: Condition
    if feature.type == "number":
        gains = np.concatenate([grid.costs[helped // WORD], -grid.costs[harmed // WORD]])
        condition = _range(grid, term, ranks[at_stake].astype(np.int64), gains)
    else:
        listed = np.unique(ranks[rows_in(node & term.rows if alerts else node & ~term.rows)])
        values = frozenset(column.levels[listed[listed < len(column.levels)]])
        condition = Categories(
            feature=feature.name, values=values, negated=not alerts, missing=False
        )

    if feature.stand_in is not None:
        return replace(condition, missing=condition.holds(feature.stand_in))
    saw_missing = (ranks[at_stake] == len(column.levels)).any()
    return replace(condition, missing=bool(term.accepted[-1]) if saw_missing else not alerts)


def _range(grid: Grid, term: Term, ranks: Ints, gains: Ints) -> Range:
    """The best bound on the term's side, among all values and not only the slots' edges."""
    name, slots = grid.schema.features[term.feature].name, grid.slots[term.feature]
    levels, is_upper = slots.column.levels, term.accepted[0]
    if is_upper == term.accepted[-2]:
        return Range(feature=name, gt=-math.inf if is_upper else math.inf, missing=False)

    # The outermost slots join in, so that there is a cut even if all rows lie on one side.
    known = ranks < len(levels)
    values, which = np.unique(np.append(slots.examples[[0, -2]], ranks[known]), return_inverse=True)
    below = np.bincount(which[2:], gains[known], len(values)).cumsum()[:-1]
    kept = below if is_upper else -below
    best = np.flatnonzero(kept == kept.max())
    cut = best[len(best) // 2]
    threshold = threshold_between(levels.item(values[cut]), levels.item(values[cut + 1]))
    gt, le = (-math.inf, threshold) if is_upper else (threshold, math.inf)
    return Range(feature=name, gt=gt, le=le, missing=False)
