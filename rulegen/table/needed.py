"""The columns that a run with a model needs, and whether its input has them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from rulegen.errors import InputError, suggestion
from rulegen.model import Feature, Schema
from rulegen.progress import log
from rulegen.table.cells.features import FeatureReader
from rulegen.table.chunk import TEXT, Chunk
from rulegen.table.header import Header, Heading
from rulegen.table.labelling.names import find_label
from rulegen.table.where import no_row_to_use

Labels = Literal["required", "optional", "ignored"]

_ROWS_TO_WAIT_IN_A_PIPE = 1000


@dataclass(frozen=True)
class AlertColumns:
    """The columns that alerts are counted by. They need not be features."""

    time: str
    keys: Sequence[str]
    required: bool = True
    """If not, a batch that lacks one, or has a cell that is no time, merely has no `time`."""


@dataclass(frozen=True)
class Found:
    """Where a header has each column that is needed; None where it lacks one."""

    features: Mapping[str, Heading | None]
    kept: Mapping[str, Heading | None]
    for_alerts: Mapping[str, Heading | None]
    label: Heading | None


class NeededColumns:
    def __init__(
        self,
        schema: Schema,
        features: Sequence[Feature],
        labels: Labels,
        keep: Sequence[str],
        alerts: AlertColumns | None,
        cells: FeatureReader,
    ) -> None:
        self._schema, self._keep, self._cells = schema, keep, cells
        self._for_alerts = (alerts.time, *alerts.keys) if alerts else ()
        self.features, self.labels, self.alerts = features, labels, alerts
        names, in_where = [f.name for f in features], {c.feature for c in schema.where}
        self.where = schema.where if in_where.issubset(names) else ()
        self._tested = [name for name in names if name not in in_where] or names
        self._latest: tuple[Header, Found] | None = None
        self.path: str | None = None
        self.seen: set[str] = set()
        self._other_log: str | None = None
        self.rows = 0

    @property
    def has_tested_keys(self) -> bool:
        """Some key that the rules test has come. In another product's log, all of them must."""
        lacking = set(self._tested) - self.seen
        return not lacking or (len(lacking) < len(self._tested) and not self._other_log)

    def find(self, header: Header) -> Found:
        if self._latest is None or self._latest[0] is not header:
            found = Found(
                {f.name: header.find(f.source, f.name) for f in self.features},
                {name: header.find(name) for name in self._keep},
                {name: header.find(self._source(name), name) for name in self._for_alerts},
                None if self.labels == "ignored" else find_label(header, self._schema),
            )
            self._latest = header, found
        return self._latest[1]

    def _source(self, name: str) -> str:
        """A column of alerts that is also a feature is found as the feature is."""
        feature = self._schema.find(name)
        return (feature and feature.source) or name

    @property
    def names(self) -> tuple[str, ...]:
        spellings = (name for f in self.features for name in (f.name, f.source) if name)
        return (*spellings, *self._keep, *self._for_alerts, *map(self._source, self._for_alerts))

    def wanted(self, header: Header) -> Mapping[str, int]:
        found = self.find(header)
        needs = [(found.features[f.name], self._cells.need(f)) for f in self.features]
        texts = [*found.kept.values(), found.label]
        if self.alerts:
            time = self._cells.need(Feature(self.alerts.time, "time"))
            needs.insert(0, (found.for_alerts[self.alerts.time], time))
            texts += [found.for_alerts[name] for name in self.alerts.keys]
        return {h.key: need for h, need in needs if h} | {h.key: TEXT for h in texts if h}

    def _needs(self, header: Header) -> Iterator[tuple[str, str, Heading | None]]:
        found = self.find(header)
        if self.labels == "required":
            yield self._schema.label, "with the labels", found.label
        yield from ((name, "for --keep", heading) for name, heading in found.kept.items())
        yield from ((name, "for the rules", heading) for name, heading in found.features.items())
        if self.alerts and self.alerts.required:
            yield from ((name, "for the alerts", h) for name, h in found.for_alerts.items())

    def check(self, chunk: Chunk) -> None:
        self.path = chunk.path
        if (ours := self._schema.logsource) and (theirs := chunk.header.product):
            self._other_log = chunk.header.logsource if ours.split("/")[0] != theirs else None
        for name, purpose, heading in self._needs(chunk.header):
            if heading is not None:
                self.seen.add(name)
            elif not chunk.header.sparse:
                chunk.header.require(name, purpose, chunk.path)
        before, self.rows = self.rows, self.rows + chunk.size
        if chunk.may_never_end and before < _ROWS_TO_WAIT_IN_A_PIPE <= self.rows:
            for name, _, advice in self._unseen(chunk.header):
                log.warning(f"No record so far has the key {name!r}, so it is missing.{advice}")

    def _unseen(self, header: Header) -> Iterator[tuple[str, str, str]]:
        """Each key that is needed and has not come, with its purpose and the nearest name."""
        for name, purpose, _ in self._needs(header):
            if name not in self.seen:
                yield name, purpose, suggestion(name, [heading.name for heading in header])

    def check_keys(self) -> None:
        """Report keys that no record had. JSON leaves out unset keys, so only the end shows it."""
        if self._latest is None or not self.rows:
            return
        header = self._latest[0]
        if not self.has_tested_keys:
            name = next(name for name in self._tested if name not in self.seen)
            problem = f"No record has any of the policy's keys, such as {name!r}."
            problem += suggestion(name, [heading.name for heading in header])
            if self._other_log:
                logs = f"The policy is for {self._schema.logsource}, and this is {self._other_log}"
                problem = f"{logs}: no record has the key {name!r}."
            no_row_to_use(InputError(problem, path=self.path))
            return
        for name, purpose, advice in self._unseen(header):
            if name == self._schema.label:
                header.require(name, purpose, self.path)
            log.warning(f"No record has the key {name!r}, so it was always missing.{advice}")
