"""The rows of a table that two models give different verdicts, and what their labels say."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rulegen.findings.difference import BrokenRow, Flips, LabelledFlips
from rulegen.model import Feature, Model, Record, Rows, RuleSet
from rulegen.model.condition import Mask
from rulegen.pipeline.command import as_texts, picked
from rulegen.pipeline.labelling import labelled
from rulegen.pipeline.policy import for_picked_rows
from rulegen.table import Batch, Data, ReadOptions, read_batches, rereadable
from rulegen.table.batches import Labels
from rulegen.table.in_memory import joined_rows

_BROKEN_ROWS_KEPT = 1000


@dataclass(frozen=True)
class _Run:
    """The table as one model reads it: each has its own types, and its own names for classes."""

    model: Model
    features: Sequence[Feature]
    batches: list[Batch]

    @classmethod
    def of(cls, model: Model, data: Data, reading: ReadOptions, label: str | None) -> Self:
        picking = for_picked_rows(model, reading.where)
        schema = replace(picking.schema, label=label or model.schema.label)
        labels: Labels = "required" if label else "optional"
        features = model.used_features
        return cls(picking, features, list(read_batches(data, schema, features, reading, labels)))

    def verdicts(self) -> NDArray[np.object_]:
        return _end_to_end(self.model.verdicts(batch.rows) for batch in self.batches)

    def labels(self) -> NDArray[np.object_]:
        """None where a row has none."""
        return _end_to_end(
            b.labels.cells() if b.labels else np.full(b.rows.size, None) for b in self.batches
        )

    def rows(self, chosen: Mask) -> Rows:
        masks = np.split(chosen, self._starts[1:])
        parts = [batch.rows.take(mask) for batch, mask in zip(self.batches, masks, strict=False)]
        return joined_rows(parts, self.features)

    def find(self, row: int) -> tuple[Batch, int]:
        position = int(np.searchsorted(self._starts, row, side="right")) - 1
        return self.batches[position], row - self._starts[position]

    def tested(self, row: int) -> Record:
        """The values that decided the row."""
        batch, row = self.find(row)
        record = batch.rows.record(row)
        if not isinstance(self.model, RuleSet):
            return record
        deciding = next((rule.by_feature for rule in self.model.rules if rule.matches(record)), ())
        return {name: record[name] for name in deciding}

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((batch.rows.size for batch in self.batches), initial=0))


def flips_on(
    old: Model, new: Model, data: Data, options: Mapping[str, Any]
) -> tuple[Flips, list[Rows]]:
    """The counts, and the rows that flip as each model reads them. `options` are `diff`'s."""
    data, reading = labelled(data, picked(ReadOptions, options), as_texts(options["labels"]))
    with rereadable(data) as data:
        runs = [_Run.of(model, data, reading, options["label"]) for model in (old, new)]
    before, after = (run.verdicts() for run in runs)
    flipped = before != after
    counts = Counter(zip(before[flipped], after[flipped], strict=True))
    by_labels = _by_labels(runs, np.flatnonzero(flipped), before[flipped], after[flipped])
    found = Flips(len(before), dict(counts.most_common()), by_labels)
    return found, [run.rows(flipped) for run in runs]


def _by_labels(
    runs: list[_Run], rows: NDArray[np.intp], before: NDArray[Any], after: NDArray[Any]
) -> LabelledFlips | None:
    if all(batch.labels is None for run in runs for batch in run.batches):
        return None
    old, new = runs
    old_labels, new_labels = old.labels()[rows], new.labels()[rows]
    # A policy that was written by hand may not know the label column.
    old_labels = np.where(_known(old_labels), old_labels, new_labels)
    labels = np.where(_known(new_labels), new_labels, old_labels)
    was_right, is_right = before == old_labels, after == labels
    quiet = new.model.schema.benign or new.model.schema.default
    lost = _known(labels) & (labels != quiet) & (after == quiet)
    lost &= before != (old.model.schema.benign or old.model.schema.default)
    broke = was_right & ~is_right
    broken = []
    for at in [*np.flatnonzero(lost), *np.flatnonzero(broke & ~lost)][:_BROKEN_ROWS_KEPT]:
        batch, row = new.find(rows[at])
        record = {**old.tested(rows[at]), **new.tested(rows[at])}
        place = batch.source, int(batch.places[row])
        broken.append(BrokenRow(*place, labels[at], before[at], after[at], record))
    fixed = int((is_right & ~was_right).sum())
    return LabelledFlips(fixed, int(broke.sum()), int(lost.sum()), tuple(broken))


def _known(labels: NDArray[np.object_]) -> Mask:
    return np.array([label is not None for label in labels], dtype=bool)


def _end_to_end(parts: Iterable[NDArray[np.object_]]) -> NDArray[np.object_]:
    return np.concatenate([np.empty(0, dtype=object), *parts])
