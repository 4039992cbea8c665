"""Is a new policy measurably better than an old one? A paired test on the same rows."""

import math
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from rulegen.findings.review import Baseline, PairedTest
from rulegen.findings.scores import Rate
from rulegen.model import Dataset, Rows, RuleSet
from rulegen.model.condition import Mask

Pairings = Counter[tuple[str, str, str]]
"""Rows by their label, the old policy's verdict and the new one's. These add up across batches."""


def pairings(new: RuleSet, held_out: Dataset, old: RuleSet, as_old_reads: Rows) -> Pairings:
    labels = held_out.labels
    shape = (len(labels.levels), len(old.outcomes), len(new.outcomes))
    indexes = (labels.ranks, old.decide(as_old_reads), new.decide(held_out.rows))
    cells, counts = np.unique(np.ravel_multi_index(indexes, shape), return_counts=True)
    found: Pairings = Counter()
    for label, before, now, rows in zip(*np.unravel_index(cells, shape), counts, strict=True):
        found[labels.levels[label], old.outcomes[before][0], new.outcomes[now][0]] += int(rows)
    return found


def compare_with_baseline(new: RuleSet, old: RuleSet, paired: Pairings) -> Baseline:
    truth, old_verdicts, new_verdicts = np.array(list(paired), dtype=object).T
    rows, benign = np.array(list(paired.values())), new.schema.benign
    if benign is None:
        test = paired_test(old_verdicts == truth, new_verdicts == truth, rows)
        return Baseline(old.fingerprint, "class", test, Rate(), Rate())

    # An old policy that knew no benign class may still give the new one's as a verdict.
    old_alerts = old_verdicts != (benign if old.schema.benign is None else old.schema.benign)
    attacks = truth != benign
    recall, false_positive_rate = (_rate(old_alerts, rows * kind) for kind in (attacks, ~attacks))
    if _names_attacks_as(old, {*truth, *new.schema.classes} - {benign}):
        old_right = np.where(old_alerts, old_verdicts == truth, ~attacks)
        test = paired_test(old_right, new_verdicts == truth, rows)
        return Baseline(old.fingerprint, "class", test, recall, false_positive_rate)
    test = paired_test(old_alerts == attacks, (new_verdicts != benign) == attacks, rows)
    return Baseline(old.fingerprint, "attack", test, recall, false_positive_rate)


def paired_test(old_right: Mask, new_right: Mask, rows: NDArray[np.int64]) -> PairedTest:
    """McNemar's exact test: only the rows that just one of the two gets right are evidence."""
    old, new = _rate(old_right, rows), _rate(new_right, rows)
    gained, lost = (int(rows[one].sum()) for one in (new_right > old_right, old_right > new_right))
    return PairedTest(old, new, gained, lost, _sign_test(gained, lost))


def _sign_test(heads: int, tails: int) -> float:
    """The chance that a fair coin gives a result at least this lopsided, either way."""
    tosses, counts = heads + tails, np.arange(1, min(heads, tails) + 1)
    log_ways = np.append(0.0, np.log((tosses - counts + 1) / counts).cumsum())
    return min(1.0, 2 * math.exp(np.logaddexp.reduce(log_ways) - tosses * math.log(2)))


def _names_attacks_as(policy: RuleSet, attacks: set[str]) -> bool:
    """Whether it names any attack as the labels do. If not, by class all its alerts are wrong."""
    return bool({verdict for verdict, _ in policy.outcomes} & attacks)


def _rate(hits: Mask, rows: NDArray[np.int64]) -> Rate:
    return Rate(int(rows[hits].sum()), int(rows.sum()))
