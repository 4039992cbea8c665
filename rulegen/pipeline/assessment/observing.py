"""Run a policy on rows that it was not trained on, in one pass."""

from __future__ import annotations

from collections import Counter
from copy import deepcopy
from functools import partial
from operator import iadd
from typing import Self

import numpy as np

from rulegen.cluster import Cluster
from rulegen.errors import InputError
from rulegen.findings.alerts import AlertFigures
from rulegen.findings.inputs import InputFile
from rulegen.model import Ranked, RuleSet, Tally
from rulegen.pipeline.alerts import alert_columns
from rulegen.pipeline.assessment.alerts import AlertMeasure
from rulegen.pipeline.spark.reading import measured
from rulegen.scoring.counting import in_class
from rulegen.scoring.observation import Observation
from rulegen.table import Batch, Data, ReadOptions, limits, read_batches
from rulegen.table.batches import Labels


class Observed:
    """The verdicts and the alerts of a policy. Rows that its `where` excludes count in neither."""

    def __init__(
        self,
        rules: RuleSet,
        known: Tally | None = None,
        examples: bool = False,
        alerts: bool = True,
    ) -> None:
        self.rules, self.verdicts = rules, Observation(rules, known, examples)
        self._alerts = AlertMeasure(rules) if alerts and rules.alerts else None
        self.taken = Counter[int]()
        """The rows that each label rule took."""
        self.excluded = Counter[str]()
        """`rows`, and the labelled `attacks` among them."""
        self.inputs: tuple[InputFile, ...] = ()

    def read(
        self, cluster: Cluster | None, data: Data, reading: ReadOptions, labels: Labels
    ) -> Observed:
        """What is seen of the data, starting from a copy of this."""
        seen: Observed
        seen, inputs = measured(cluster, data, partial(self._read, reading, labels), iadd)
        seen._check_classes(inputs[0].name)
        seen.inputs = inputs
        return seen

    @property
    def alerts(self) -> AlertFigures | None:
        """None if the policy has no `alerts`, or some rows lack the columns for them."""
        return self._alerts.figures() if self._alerts else None

    def __iadd__(self, other: Observed) -> Self:
        self.verdicts += other.verdicts
        self.taken += other.taken
        self.excluded += other.excluded
        if self._alerts and other._alerts:
            self._alerts += other._alerts
        else:
            self._alerts = None
        return self

    def _read(
        self, reading: ReadOptions, labels: Labels, data: Data
    ) -> tuple[Observed, Counter[str]]:
        rules, seen, sizes = self.rules, deepcopy(self), Counter[str]()
        columns = alert_columns(rules, required=False) if self._alerts else None
        features = rules.used_features
        for batch in read_batches(data, rules.schema, features, reading, labels, alerts=columns):
            seen._see(batch, reading.labelling.capture_of(batch.source).name)
            seen._check_classes(batch.source)
            sizes[batch.source] += batch.rows.size
        return seen, sizes

    def _see(self, batch: Batch, capture: str) -> None:
        rows, labels, time, keys = batch.rows, batch.labels, batch.time, batch.keys
        self.taken += batch.taken
        if (kept := batch.included) is not None and not kept.all():
            self.excluded["rows"] += int(np.count_nonzero(~kept))
            if labels is not None and (benign := self.rules.schema.benign) is not None:
                harmless = in_class(labels, benign, rows.size) | labels.is_missing()
                self.excluded["attacks"] += int(np.count_nonzero(~kept & ~harmless))
            rows, labels, time = (
                rows.take(kept),
                labels and labels.take(kept),
                time and time.take(kept),
            )
            keys = {name: cells.filter(kept) for name, cells in keys.items()}
        flagged = self.verdicts.see(rows, labels)
        if time is None:
            self._alerts = None
        elif self._alerts:
            captures = Ranked(np.array([capture], dtype=object), np.zeros(rows.size, np.uint8))
            self._alerts.see(rows, labels, captures, time, keys, flagged)

    def _check_classes(self, source: str) -> None:
        if len(self.verdicts.scores.tally.confusion) > limits.CLASSES:
            problem = f"Its labels pass the limit of {limits.CLASSES:,} classes. Check --label."
            raise InputError(problem, path=source)
