"""From bins back to conditions on the values themselves."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rulegen.compact.bit_table import BitTable, Draft, Effect, Term
from rulegen.compact.bitsets import WORD, Bits, pack, rows_in
from rulegen.model import Categories, Condition, Range, Rule, conjoin
from rulegen.numerics.kernel import Ints
from rulegen.numerics.threshold import threshold_between


def finished(table: BitTable, drafts: Sequence[Draft]) -> Iterator[Rule]:
    """Each rule in turn, with its terms made exact. No step costs more than it saves."""
    undecided = table.every_row
    for draft, right_otherwise in zip(drafts, table.right_from(drafts)[1:], strict=True):
        effect = table.effect(draft.verdict, undecided, right_otherwise)
        terms, conditions = list(draft.terms), []
        for at, term in enumerate(terms):
            node = undecided & table.passing(terms[:at] + terms[at + 1 :])
            condition = _condition(table, term, node, effect, draft.verdict != table.default)
            terms[at] = term._replace(rows=pack(table.data.rows.where(condition)))
            conditions.append(condition)
        merged, rows = conjoin(conditions), table.passing(terms)
        if merged is not None and (rows & effect.helped).any():
            undecided = undecided & ~rows
            # The condition that narrows the traffic most reads best first.
            narrowest = sorted(merged, key=lambda c: table.weigh(_rows(table, c)))
            yield Rule(tuple(narrowest), table.schema.classes[draft.verdict])


def _rows(table: BitTable, condition: Condition) -> Bits:
    return pack(table.data.rows.where(condition)) & table.every_row


def _condition(table: BitTable, term: Term, node: Bits, effect: Effect, alerts: bool) -> Condition:
    """`node` is the rows that this term alone decides. A value that none has gives no alert."""
    feature, column = table.schema.features[term.feature], table.bins[term.feature].column
    ranks = table.data.ranked(feature.name).ranks
    helped, harmed = map(rows_in, effect.within(node)[:2])
    affected = np.concatenate([helped, harmed])
    condition: Condition
    gains = np.concatenate([table.costs[helped // WORD], -table.costs[harmed // WORD]])
    if feature.type != "category":
        condition = _range(table, term, ranks[affected].astype(np.int64), gains)
    else:
        net = np.bincount(ranks[affected], gains if alerts else -gains, len(column.levels) + 1)
        listed = (net > 0) & (term.accepted[table.bins[term.feature].of_rank] == alerts)
        values = frozenset(column.levels[listed[:-1]])
        condition = Categories(
            feature=feature.name, values=values, negated=not alerts, missing=False
        )

    if feature.stand_in is not None:
        return replace(condition, missing=condition.holds(feature.stand_in))
    saw_missing = (ranks[affected] == len(column.levels)).any()
    return replace(condition, missing=bool(term.accepted[-1]) if saw_missing else not alerts)


def _range(table: BitTable, term: Term, ranks: Ints, gains: Ints) -> Range:
    """The best bound on the term's side, among all values and not only the bins' edges."""
    name, bins = table.schema.features[term.feature].name, table.bins[term.feature]
    levels, is_upper = bins.column.levels, term.accepted[0]
    if is_upper == term.accepted[-2]:
        return Range(feature=name, gt=-math.inf if is_upper else math.inf, missing=False)

    # The outermost bins join in, so that there is a cut even if all rows lie on one side.
    known = ranks < len(levels)
    values, which = np.unique(np.append(bins.examples[[0, -2]], ranks[known]), return_inverse=True)
    below = np.bincount(which[2:], gains[known], len(values)).cumsum()[:-1]
    kept = below if is_upper else -below
    best = np.flatnonzero(kept == kept.max())
    cut = best[len(best) // 2]
    threshold = threshold_between(levels.item(values[cut]), levels.item(values[cut + 1]))
    gt, le = (-math.inf, threshold) if is_upper else (threshold, math.inf)
    return Range(feature=name, gt=gt, le=le, missing=False)
