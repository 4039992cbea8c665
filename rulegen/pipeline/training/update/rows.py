"""The new rows in the old policy's terms: its names and types of column, and its classes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from rulegen.errors import InputError
from rulegen.learn import Split
from rulegen.model import Column, Dataset, Feature, Ranked, Rows, RuleSet, Schema
from rulegen.numerics.threads import OnePart
from rulegen.pipeline.training.loading import Loaded
from rulegen.table import retyped
from rulegen.table.in_memory import joined_rows
from rulegen.table.survey.labels import LabelReader


def in_terms_of(old: RuleSet, loaded: Loaded, chosen: set[str], given: Collection[str]) -> Loaded:
    """`chosen` are the columns to learn from even if the old policy was not.

    `given` are the labels from outside the table.
    """
    table, schema = loaded.table, old.schema
    features = {own.name: _as_known(own, old) for own in table.scored_features}
    read = {own.name: own for own in table.scored_features}
    is_open = old.standing == "unproved"
    learned_from = [
        features[own.name]
        for own in table.schema.features
        if is_open or own.name in chosen or schema.find(own.name)
    ]
    table = replace(
        table,
        schema=replace(table.schema, features=tuple(learned_from)),
        extra=tuple(features[own.name] for own in table.extra),
        by=tuple(features[own.name] for own in table.by),
    )

    def column(rows: Rows, name: str) -> Column:
        was, now = read[name], features[name]
        is_alike = schema.missing_spellings == table.schema.missing_spellings
        if (was.type, was.booleans) == (now.type, now.booleans) and is_alike:
            return rows.columns[name]
        again = retyped(Rows(rows.size, {now.name: rows.columns[name]}), schema, [now])
        return joined_rows([again], [now]).columns[now.name]

    def converted(dataset: Dataset) -> Dataset:
        rows = dataset.rows
        rows = Rows(rows.size, {features[name].name: column(rows, name) for name in rows.columns})
        dataset = replace(dataset, schema=table.schema, rows=rows)
        where = () if table.where else [c for c in schema.where if c.feature in rows.columns]
        return dataset.take(rows.meeting(where)) if where else dataset

    return relabelled(
        with_rows(replace(loaded, table=table), converted), _folding(old, loaded, given)
    )


def _as_known(feature: Feature, old: RuleSet) -> Feature:
    known = old.schema.find(feature.name)
    if known is None:
        return feature
    if known.type != feature.type and all(own.name != known.name for own in old.used_features):
        return replace(feature, name=known.name)
    return replace(known, whole=known.whole and feature.whole, hex=known.hex or feature.hex)


def _folding(old: RuleSet, loaded: Loaded, given: Collection[str]) -> Callable[[str], str | None]:
    """From a class that the reader found to the old policy's."""
    schema, benign = old.schema, loaded.table.schema.benign
    is_other = schema.benign is None and benign not in (None, schema.default)
    if is_other and (benign in schema.classes or old.standing != "unproved"):
        raise InputError(
            f"The rows' benign class is {benign!r}, but the old policy knows none, and its "
            f"default is {schema.default!r}. If that is the benign class, add it to the policy "
            "as `benign:`. If not, train afresh."
        )
    reader = LabelReader(schema, given)
    return lambda label: schema.benign or schema.default if label == benign else reader(label)


def relabelled(loaded: Loaded, fold: Callable[[str], str | None]) -> Loaded:
    """A row whose class becomes None goes."""
    schema = loaded.table.schema
    classes = tuple(sorted(set(filter(None, map(fold, schema.classes)))))
    aliases = (*schema.label_aliases, *((name, name) for name in schema.classes))
    schema = replace(
        schema,
        classes=classes,
        default=fold(schema.default) or classes[0],
        benign=schema.benign and fold(schema.benign),
        label_aliases=tuple(
            (text, now) for text, name in aliases if (now := fold(name)) and now != text
        ),
    )

    def converted(dataset: Dataset) -> Dataset:
        labels = Ranked.of_categories(list(map(fold, dataset.labels.levels)))
        labels = labels.take(dataset.labels.ranks)
        dataset = replace(dataset, schema=schema, labels=labels)
        return dataset.take(~labels.is_missing()) if labels.is_missing().any() else dataset

    return with_rows(replace(loaded, table=replace(loaded.table, schema=schema)), converted)


def with_benign(loaded: Loaded, old: Schema) -> Loaded:
    """The reader knows a benign class only by its name."""
    schema = loaded.table.schema
    if old.default not in schema.classes:
        raise InputError(
            f"No row is {old.default!r}, so nothing would show what a new rule flags wrongly. "
            "Give the rows that the old policy was trained on too."
        )
    schema = replace(schema, benign=schema.benign or old.benign, default=old.default)
    table = replace(loaded.table, schema=schema)
    return with_rows(replace(loaded, table=table), partial(replace, schema=schema))


def with_rows(loaded: Loaded, change: Callable[[Dataset], Dataset]) -> Loaded:
    training, held_out = OnePart.content(loaded.parts)
    validation = loaded.for_learning.validation
    inputs = replace(loaded.for_learning, validation=validation and validation.map(change))
    split = Split(change(training), None if held_out is None else change(held_out))
    return with_split(replace(loaded, for_learning=inputs), split)


def with_split(loaded: Loaded, split: Split) -> Loaded:
    schema, training = loaded.table.schema, OnePart(split.training)
    inputs = replace(loaded.for_learning, schema=schema, training=training)
    return replace(loaded, parts=OnePart(split), for_learning=inputs)


def renamed_classes(old: RuleSet, rows: Dataset) -> Mapping[str, str]:
    """Each class whose rules a person gave another verdict, with that verdict."""
    return dict(_renamed(old.learned(), rows)) if old.standing == "edited" else {}


def _renamed(old: RuleSet, rows: Dataset) -> Iterator[tuple[str, str]]:
    verdicts, labels = old.verdicts(rows.rows), rows.labels
    named = {rule.verdict for rule in old.rules} | {old.default}
    for rank, label in enumerate(labels.levels):
        if label not in named:
            given, counts = np.unique(verdicts[labels.ranks == rank], return_counts=True)
            counts[given == old.default] = 0
            for verdict in given[2 * counts > counts.sum()]:
                is_its_own = verdict not in labels.levels
                if is_its_own and 10 * counts.max() > (labels.ranks == rank).sum():
                    yield label, verdict
