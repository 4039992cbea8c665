"""What changed between the rows that a policy was measured on and new ones.

A rule's change counts only if it is both large and beyond chance (the two 95% intervals do not
meet), since a policy has many rules and a warning that comes every week is not read.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from rulegen.findings.evaluation import Drift, Earlier, NewMissing, RuleDrift, UnseenCategories
from rulegen.findings.scores import Rate, Scores
from rulegen.model import Categories, Rows, Tally

_FAR_MORE = 3
_FAR_LESS = 10
_PRECISION_LOSS = 0.05
_FEWEST_MISTAKES = 3


def find_drift(before: Earlier, scores: Scores, every_row: Tally, unseen: Counter[str]) -> Drift:
    changes = [*_firing(before.every_row, every_row), *_precision(before.scores, scores)]
    changes.sort(key=lambda found: -abs(found.now.hits - found.before.share * found.now.total))
    return Drift(
        tuple(changes),
        tuple(_new_missing(before.known, every_row)),
        tuple(_unseen_categories(before.known, every_row, unseen)),
    )


def count_unseen(known: Tally, rows: Rows) -> Counter[str]:
    """For each feature, the rows whose category is not a known one. These add up across batches."""
    unseen = (
        Categories(feature=name, values=values, negated=True, missing=False)
        for name, values in known.categories.items()
        if name in rows.columns
    )
    return Counter({c.feature: int(np.count_nonzero(rows.where(c))) for c in unseen})


def _firing(before: Tally, now: Tally) -> Iterator[RuleDrift]:
    for rule_id, counts in now.rules.items():
        if rule_id not in before.rules:
            continue
        was = Rate(before.rules[rule_id].covered, before.rows)
        rate = Rate(counts.covered, now.rows)
        if _far_above(was, rate, _FAR_LESS):
            yield RuleDrift(rule_id, "fires-less" if rate.hits else "stopped-firing", was, rate)
        elif _far_above(rate, was, _FAR_MORE):
            yield RuleDrift(rule_id, "fires-more", was, rate)


def _precision(before: Scores, now: Scores) -> Iterator[RuleDrift]:
    for rule_id, score in now.rules.items():
        was, rate = before.rules[rule_id].precision, score.precision
        far_below = rate.high < was.low and was.share - rate.share >= _PRECISION_LOSS
        if far_below and rate.total - rate.hits >= _FEWEST_MISTAKES:
            yield RuleDrift(rule_id, "lost-precision", was, rate)


def _new_missing(known: Tally, now: Tally) -> Iterator[NewMissing]:
    """A first missing value always counts, since training never saw where such rows belong."""
    for name, count in now.missing.items():
        was, rate = Rate(known.missing.get(name, 0), known.rows), Rate(count, now.rows)
        if count and (not was.hits or _far_above(rate, was, _FAR_MORE)):
            yield NewMissing(name, was, rate)


def _unseen_categories(known: Tally, now: Tally, rows: Counter[str]) -> Iterator[UnseenCategories]:
    for name, count in rows.most_common():
        values = now.categories.get(name, frozenset()) - known.categories[name]
        yield UnseenCategories(name, Rate(count, now.rows), tuple(sorted(values)))


def _far_above(rate: Rate, other: Rate, factor: float) -> bool:
    return rate.low > other.high and rate.share >= factor * other.share
