"""The rows as an update sees them: what each weighs, and which may ask for a change."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from rulegen.learn import Learned, LearnOptions
from rulegen.learn.captures.census import Census
from rulegen.learn.data.preparing import class_weighted
from rulegen.model import Dataset, Model, RuleSet, Schema
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Floats, Ints
from rulegen.numerics.threads import OnePart
from rulegen.pipeline.training.update.news import in_captures, twins
from rulegen.update import Cases

_PLAIN_PRICE = 1
"""In rows, where pruning set none."""
_CAUTION = {True: 1.0, False: 0.05}
"""By whether there are several captures. One says little of what a rule may meet elsewhere."""


def verdict_numbers(
    model: Model, rows: Dataset, schema: Schema, renamed: Mapping[str, str] | None = None
) -> Ints:
    """As positions among the schema's classes; -1 for any other verdict."""
    number = {name: at for at, name in enumerate(schema.classes)}
    verdicts = ((renamed or {}).get(verdict, verdict) for verdict, _ in model.outcomes)
    return np.array([number.get(verdict, -1) for verdict in verdicts])[model.decide(rows.rows)]


def cases_of(
    policy: RuleSet,
    rows: Dataset,
    fresh: Learned,
    options: LearnOptions,
    *,
    seen: Collection[str],
    corrections: Collection[str],
    decided: Mask,
) -> Cases:
    """`decided` are the rows whose verdict a person chose. Only a correction changes that."""
    schema = replace(policy.schema, where=())
    labels = np.searchsorted(np.array(schema.classes, object), rows.labels.levels)[
        rows.labels.ranks
    ]
    now = verdict_numbers(policy.learned(), rows, schema)
    corrected = in_captures(rows, corrections)
    wanted = np.where(decided & ~corrected, now, labels)
    weights, price = _weights(rows, fresh, options)
    overridden = policy.decide(rows.rows) < len(policy.overrides)
    # A fresh policy shows which mistakes are more than the noise that any policy lives with.
    is_learnable = verdict_numbers(fresh.tree, rows, schema) == labels
    calls = (now != wanted) & ~overridden & (corrected | is_learnable & ~in_captures(rows, seen))
    weights = np.where(twins(rows, corrected), 0, weights)
    by_user = bool(options.class_weight) or rows.weights is not None
    caution = _CAUTION[bool(fresh.weighs_captures)]
    return Cases(schema, rows, wanted, weights, calls, calls & corrected, price, caution, by_user)


def _weights(rows: Dataset, fresh: Learned, options: LearnOptions) -> tuple[Floats, float]:
    """The weights that learning gave them, and the price of a condition."""
    if (pruner := fresh.pruner) is not None and pruner.price > 0:
        weighed, labels = OnePart.content(pruner.rows), rows.labels.ranks
        own = np.ones(len(rows)) if weighed.weights is None else weighed.weights
        totals = np.bincount(labels, own, len(pruner.class_costs))
        return own * (pruner.class_costs / np.where(totals > 0, totals, 1))[labels], pruner.price
    if fresh.weighs_captures:
        rows = OnePart.content(Census.of(rows.schema, OnePart(rows)).weighed(OnePart(rows)))
    given = class_weighted(rows, options.class_weight).weights
    return np.ones(len(rows)) if given is None else given / given.mean(), _PLAIN_PRICE
