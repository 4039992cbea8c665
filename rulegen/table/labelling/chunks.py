"""Chunks whose label column holds the labels that were given."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.errors import InputError
from rulegen.model.labels import says_unlabelled
from rulegen.table.cells.features import FeatureReader
from rulegen.table.cells.parsing import as_text
from rulegen.table.chunk import TEXT, Chunk, Wanted
from rulegen.table.header import Header, Heading
from rulegen.table.labelling.given import LABEL_KEY
from rulegen.table.options import Data, ReadOptions
from rulegen.table.reading import read_chunks

FindLabel = Callable[[Header], Heading | None]


def labelled_chunks(
    data: Data, reading: ReadOptions, wanted: Wanted, find_label: FindLabel, name: str
) -> Iterator[tuple[str, Chunk]]:
    """As `read_chunks`. A file in which `find_label` finds no column gets one of this name."""
    if not reading.labelling.given:
        yield from read_chunks(data, reading, wanted)
        return
    labeller = _Labeller(reading, wanted, find_label, name)
    for source, chunk in read_chunks(data, reading, labeller.wanted):
        yield source, labeller.labelled(source, chunk)
    labeller.check_columns()


class _Labeller:
    def __init__(
        self, reading: ReadOptions, wanted: Wanted, find_label: FindLabel, name: str
    ) -> None:
        self._labelling, self._wanted = reading.labelling, wanted
        self._find_label, self._name = find_label, name
        self._files = [
            (rules, FeatureReader(rules.schema, reading.decimal_comma))
            for _, rules in self._labelling.files
        ]
        self._latest: tuple[Header, Header, Heading | None] | None = None
        self._headers: dict[str, Header] = {}

    def _with_label(self, header: Header) -> tuple[Header, Heading | None]:
        """The header to hand on, and the file's own label column."""
        if self._latest is None or self._latest[0] is not header:
            if own := self._find_label(header):
                headings = [replace(h, key=LABEL_KEY) if h == own else h for h in header]
            else:
                name = f"given {self._name}" if header.find(self._name) else self._name
                headings = [*header, Heading(name, name, LABEL_KEY, hidden=True)]
            self._latest = header, replace(header, headings=tuple(headings)), own
        return self._latest[1:]

    def wanted(self, header: Header) -> Mapping[str, int]:
        handed_on, own = self._with_label(header)
        wanted = {key: need for key, need in self._wanted(handed_on).items() if key != LABEL_KEY}
        for rules, reader in self._files:
            for key, need in reader.needs(header, rules.used_features).items():
                wanted[key] = need if wanted.get(key, need) == need else TEXT
        return wanted | ({own.key: TEXT} if own else {})

    def labelled(self, source: str, chunk: Chunk) -> Chunk:
        labelling = self._labelling
        self._headers[source] = chunk.header
        header, own = self._with_label(chunk.header)
        capture = labelling.capture_of(source)
        if not (own or capture.label or labelling.files or header.sparse):
            raise InputError(
                f"It has no label column and no class. Give it one, as in benign={capture.name}, "
                "or name the column with --label.",
                path=chunk.path,
            )
        first = self._first_rule(chunk)
        by_rule = [*(rule.verdict for rule in labelling.rules), capture.label]
        labels = pl.Series(by_rule, dtype=pl.String).gather(first)
        if own and capture.label is None:
            labels = labels.fill_null(self._cells(chunk, own))
        if labelling.default is not None:
            labels = labels.fill_null(labelling.default)
        taken = np.bincount(first)[: len(labelling.rules)]
        return replace(
            chunk,
            header=header,
            columns={**chunk.columns, LABEL_KEY: labels},
            taken=Counter({int(rule): int(taken[rule]) for rule in np.flatnonzero(taken)}),
        )

    def _first_rule(self, chunk: Chunk) -> NDArray[np.intp]:
        """Each row's position among the rules of all the files; past them if none matches."""
        first, before = np.zeros(chunk.size, dtype=np.intp), 0
        for rules, reader in self._files if chunk.size else ():
            rows = reader.rows(chunk, rules.used_features)
            first += np.where(first == before, rules.decide(rows), 0)
            before += len(rules.rules)
        return first

    def _cells(self, chunk: Chunk, heading: Heading) -> pl.Series:
        """Null where the default is to apply."""
        cells = as_text(chunk.columns[heading.key])
        if self._labelling.default is None:
            return cells
        blank = list(filter(says_unlabelled, cells.unique().drop_nulls()))
        return cells.set(cells.is_in(blank), None)

    def check_columns(self) -> None:
        """Some capture must have each column that a rule tests. A Spark task sees too few."""
        captures, headers = self._labelling.captures, self._headers
        if not headers or not all(source in headers for c in captures for source in c.sources):
            return
        for path, rules in self._labelling.files:
            for feature in rules.used_features:
                if not any(h.find(feature.source, feature.name) for h in headers.values()):
                    max(headers.values(), key=len).require(feature.name, f"for the rules in {path}")
