"""What changed between the rows that a policy was measured on and new ones.

A rule's change counts only if it is both large and beyond chance (the two 95% intervals do not
meet), since a policy has many rules and a warning that comes every week is not read.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from rulegen.findings.evaluation import (
    Decline,
    Drift,
    Earlier,
    NewMissing,
    RuleDrift,
    UnseenCategories,
)
from rulegen.findings.scores import FEWEST_MISTAKES, Rate, Scores
from rulegen.model import Categories, Rows, Tally

_FAR_MORE = 3
_FAR_LESS = 10
_LOSS = 0.05
_RISE = 1.5


def find_drift(before: Earlier, scores: Scores, every_row: Tally, unseen: Counter[str]) -> Drift:
    changes = [*_firing(before.every_row, every_row), *_precision(before.scores, scores)]
    changes.sort(key=lambda found: -abs(found.now.hits - found.before.share * found.now.total))
    return Drift(
        tuple(changes),
        tuple(_new_missing(before, every_row)),
        tuple(_unseen_categories(before.known, every_row, unseen)),
        tuple(_declines(before.scores, scores, every_row)),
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
        was = before.rules[rule_id].precision if rule_id in before.rules else Rate()
        rate = score.precision
        if rate.high < was.low and _fell_far(was, rate):
            yield RuleDrift(rule_id, "lost-precision", was, rate)


def _declines(before: Scores, now: Scores, every_row: Tally) -> Iterator[Decline]:
    """The policy has only two overall figures, so for those a plain 95% test is enough."""
    if before.recall.exceeds(now.recall) and _fell_far(before.recall, now.recall):
        yield Decline("lost-recall", before.recall, now.recall)
    attacks = [name for name in now.largest_first if name != now.quiet]
    for name in attacks if len(now.policy.schema.classes) > 2 or not now.recall else ():
        was = before.classes[name].recall if name in before.classes else Rate()
        if (rate := now.classes[name].recall).high < was.low and _fell_far(was, rate):
            yield Decline("lost-recall", was, rate, name)
    was, rate = before.false_positive_rate, _false_positive_rate(now, every_row)
    if rate.exceeds(was) and rate.hits >= FEWEST_MISTAKES and rate.share >= _RISE * was.share:
        yield Decline("more-false-positives", was, rate)


def _false_positive_rate(scores: Scores, every_row: Tally) -> Rate:
    """As if rows that pass were labelled as often as flagged rows, which get most of the labels."""
    wrong, flagged = scores.false_positive_rate, Scores(scores.policy, every_row).alert_rate
    if every_row.rows == scores.rows or not wrong.hits:
        return wrong
    passing = (flagged.total - flagged.hits) * scores.alert_rate.hits // flagged.hits
    return Rate(wrong.hits, wrong.hits + max(passing - scores.missed.total(), 0))


def _fell_far(was: Rate, now: Rate) -> bool:
    return was.share - now.share >= _LOSS and now.total - now.hits >= FEWEST_MISTAKES


def _new_missing(before: Earlier, now: Tally) -> Iterator[NewMissing]:
    """A first missing value always counts, since training never saw where such rows belong."""
    known, counted = before.known, {feature.name for feature in before.scores.policy.used_features}
    for name, count in now.missing.items():
        was, rate = Rate(known.missing.get(name, 0), known.rows), Rate(count, now.rows)
        if count and name in counted and (not was.hits or _far_above(rate, was, _FAR_MORE)):
            yield NewMissing(name, was, rate)


def _unseen_categories(known: Tally, now: Tally, rows: Counter[str]) -> Iterator[UnseenCategories]:
    for name, count in rows.most_common():
        values = now.categories.get(name, frozenset()) - known.categories[name]
        yield UnseenCategories(name, Rate(count, now.rows), tuple(sorted(values)))


def _far_above(rate: Rate, other: Rate, factor: float) -> bool:
    return rate.low > other.high and rate.share >= factor * other.share
