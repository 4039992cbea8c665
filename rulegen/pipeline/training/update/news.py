"""Which captures are news to the old policy, and which were handed in to correct it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from rulegen.learn import Split
from rulegen.model import Dataset, Numbers, Origins, Ranked, Rows, RuleSet
from rulegen.model.condition import Mask
from rulegen.numerics.hashing import Hashes, cell_hashes, row_hashes
from rulegen.scoring import tally

_FEW_ROWS = 200

Own = TypeVar("Own", Ranked, Numbers)


def in_captures(rows: Dataset, names: Collection[str]) -> Mask:
    assert rows.origins is not None
    capture = rows.origins.capture
    return np.array([name in names for name in capture.levels]).take(capture.ranks)


def is_wrong(policy: RuleSet, rows: Dataset) -> Mask:
    labels, outcomes = rows.labels, [verdict for verdict, _ in policy.outcomes]
    differs = np.not_equal.outer(labels.levels, np.array(outcomes, dtype=object))
    wrong: Mask = differs[labels.ranks, policy.decide(rows.rows)]
    return wrong


def corrections(old: RuleSet, rows: Dataset) -> set[str]:
    """The captures that are two of these: few rows, all benign, and mostly judged wrongly."""
    assert rows.origins is not None
    capture, labels = rows.origins.capture, rows.labels
    if len(capture.levels) < 2:
        return set()
    attacks = (labels.levels != old.default)[labels.ranks]
    sizes, wrong, others = (
        np.bincount(capture.ranks, own, len(capture.levels))
        for own in (None, is_wrong(old, rows), attacks)
    )
    signs = np.sum([sizes <= _FEW_ROWS, others == 0, 2 * wrong >= sizes], axis=0)
    return set(capture.levels[(signs >= 2) & (wrong > 0)])


def is_as_counted(old: RuleSet, rows: Dataset) -> bool:
    """Whether these are the rows that it was trained on, to judge by the counts that it holds."""

    def cells(confusion: Any) -> Counter[tuple[str, str]]:
        return Counter({(a, b): n for a, row in confusion.items() for b, n in row.items()})

    if not (old.training and old.training.confusion):
        return False
    training, held_out = cells(old.training.confusion), old.held_out and old.held_out.confusion
    now = cells(tally(old, rows.rows, rows.labels).confusion)
    return now in (training, training + cells(held_out or {}))


def twins(rows: Dataset, corrected: Mask) -> Mask:
    """For each corrected row, at most one that is the same but for its label and its capture."""
    found = np.zeros(len(rows), dtype=bool)
    if not corrected.any():
        return found
    keys, labels = _identities(rows), rows.labels.ranks
    label_of = dict(zip(keys[corrected].tolist(), labels[corrected].tolist(), strict=True))
    left = Counter(keys[corrected].tolist())
    for row in np.flatnonzero(np.isin(keys, keys[corrected]) & ~corrected).tolist():
        if labels[row] != label_of[key := int(keys[row])] and left[key]:
            found[row], left[key] = True, left[key] - 1
    return found


def _identities(rows: Dataset) -> Hashes:
    assert rows.origins is not None
    keys, seen = row_hashes(rows), rows.origins
    time = seen.time and Ranked.of_numbers(seen.time.values)
    for name, column in (("time", time), ("source", seen.source), ("to", seen.destination)):
        keys += cell_hashes(column, name) if column else np.uint64(0)
    return keys


def learning_from(split: Split, captures: Collection[str]) -> Split:
    """With none of these captures' rows held out."""
    training, held_out = split
    if held_out is None or not (moving := in_captures(held_out, captures)).any():
        return split
    return Split(stacked(training, held_out.take(moving)), held_out.take(~moving) or None)


def stacked(one: Dataset, other: Dataset) -> Dataset:
    """Two parts of one table, which share their levels."""
    columns = {name: _stacked(one.ranked(name), other.ranked(name)) for name in one.rows.columns}
    theirs = vars(other.origins)
    origins = {name: own and _stacked(own, theirs[name]) for name, own in vars(one.origins).items()}
    return Dataset(
        one.schema,
        Rows(len(one) + len(other), columns),
        _stacked(one.labels, other.labels),
        None if one.weights is None else np.append(one.weights, np.asarray(other.weights)),
        Origins(**origins),
    )


def _stacked(one: Own, other: Own) -> Own:
    if isinstance(one, Numbers):
        return Numbers(np.append(one.values, other.values))
    return replace(one, ranks=np.append(one.ranks, other.ranks))
