"""Is a new policy measurably better than an old one? A paired test on the same rows."""

import math

import numpy as np
from numpy.typing import NDArray

from rulegen.evaluate.tally import in_class
from rulegen.findings.review import Baseline, PairedTest
from rulegen.findings.scores import Rate
from rulegen.model import Dataset, Ranked, RuleSet
from rulegen.model.condition import Mask


def compare_with_baseline(
    new: RuleSet, old: RuleSet, old_verdicts: NDArray[np.object_], held_out: Dataset
) -> Baseline:
    labels, benign = held_out.labels, new.schema.benign
    truth, new_verdicts = labels.levels[labels.ranks], new.verdicts(held_out.rows)
    if benign is None:
        test = paired_test(old_verdicts == truth, new_verdicts == truth)
        return Baseline(old.fingerprint, "class", test, Rate(), Rate())

    # An old policy that knew no benign class may still give the new one's as a verdict.
    old_alerts = old_verdicts != (benign if old.schema.benign is None else old.schema.benign)
    attacks = ~in_class(labels, benign, len(held_out))
    recall, false_positive_rate = _rate(old_alerts[attacks]), _rate(old_alerts[~attacks])
    if _names_attacks_as(old, labels, benign):
        old_right = np.where(old_alerts, old_verdicts == truth, ~attacks)
        test = paired_test(old_right, new_verdicts == truth)
        return Baseline(old.fingerprint, "class", test, recall, false_positive_rate)
    test = paired_test(old_alerts == attacks, (new_verdicts != benign) == attacks)
    return Baseline(old.fingerprint, "attack", test, recall, false_positive_rate)


def paired_test(old_right: Mask, new_right: Mask) -> PairedTest:
    """McNemar's exact test: only the rows that just one of the two gets right are evidence."""
    gained, lost = _rate(new_right & ~old_right).hits, _rate(old_right & ~new_right).hits
    return PairedTest(_rate(old_right), _rate(new_right), gained, lost, _sign_test(gained, lost))


def _sign_test(heads: int, tails: int) -> float:
    """The chance that a fair coin gives a result at least this lopsided, either way."""
    tosses, counts = heads + tails, np.arange(1, min(heads, tails) + 1)
    log_ways = np.append(0.0, np.log((tosses - counts + 1) / counts).cumsum())
    return min(1.0, 2 * math.exp(np.logaddexp.reduce(log_ways) - tosses * math.log(2)))


def _names_attacks_as(policy: RuleSet, labels: Ranked, benign: str) -> bool:
    """If not (it was binary, say), scoring it by class would count every alert as wrong."""
    return bool({verdict for verdict, _ in policy.outcomes} & set(labels.levels) - {benign})


def _rate(hits: Mask) -> Rate:
    return Rate(int(np.count_nonzero(hits)), len(hits))
