"""Shorter rules that may differ from the tree, fitted to the training rows."""

from dataclasses import replace

from rulegen.model import Dataset, RuleSet


def compact(
    start: RuleSet, dataset: Dataset, max_conditions: int | None = None, seed: int = 0
) -> RuleSet:
    """The first rules of `start` that fit in `max_conditions`."""
    shorter = replace(start, form="ordered", standing="approximate")
    while max_conditions is not None and shorter.size > max_conditions:
        shorter = replace(shorter, rules=shorter.rules[:-1])
    return shorter
