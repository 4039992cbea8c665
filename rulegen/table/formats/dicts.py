"""Records with keys, from JSON or from Python, as columns. Nested keys become dotted names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rulegen.errors import InputError
from rulegen.model.values import name_key
from rulegen.table.cells.parsing import series_of
from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.header import Header, check_width, plainness

RECORDS_PER_CHUNK = 10_000
_NO_RECORD = re.compile(r"\s*(#|//|$)")


class DictTable:
    """Turns records, each with its own keys, into chunks. Its header grows as keys turn up."""

    def __init__(self, wanted: Wanted, path: str | None = None) -> None:
        self._wanted, self._path = wanted, path
        self._places: dict[Any, int] = {}
        """Each key's latest position in any record, which gives the columns a stable order."""
        self._spelt_apart: set[str] = set()
        """Names that one record spelt in two ways, and which are therefore two columns."""
        self.spellings: dict[str, list[Any]] = {}
        self._header = Header((), sparse=True)

    def chunks_of(self, records: Sequence[Any]) -> Iterator[Chunk]:
        for start in range(0, len(records), RECORDS_PER_CHUNK):
            some = records[start : start + RECORDS_PER_CHUNK]
            yield self.chunk(some, range(start + 1, start + len(some) + 1), has_lines=False)

    def chunk(self, records: Sequence[Any], places: Sequence[int], has_lines: bool = True) -> Chunk:
        for record, place in zip(records, places, strict=True):
            if not isinstance(record, dict | Mapping):
                problem = f"{'Line' if has_lines else 'Item'} {place} is not an object with keys."
                raise InputError(problem, path=self._path)
        flat = self.learn(records)
        wanted, present = self._wanted(self._header), set[Any]().union(*flat)
        values = {
            k: self._values(flat, k) for k in wanted if present.intersection(self.spellings[k])
        }
        texts = frozenset(key for key, cells in values.items() if holds_categories(key, cells))
        header = replace(self._header, categorical=texts) if texts else self._header
        unset = pl.Series(dtype=pl.String).clear(len(flat))
        columns = {key: series_of(values[key]) if key in values else unset for key in wanted}
        return Chunk(header, columns, np.array(places), self._path, has_lines)

    def learn(self, records: Sequence[Any]) -> list[Mapping[Any, Any]]:
        """Add their keys to the header, and give them flattened."""
        flat = [flattened(record) for record in records]
        shapes, before = set(map(tuple, flat)), dict(self._places)
        for shape in shapes:
            for place, key in enumerate(shape):
                if place > self._places.get(key, -1):
                    self._places[key] = place
        if self._places != before:
            check_width(len(self._places), self._path)
            self._make_header(shapes)
        return flat

    def _make_header(self, shapes: set[tuple[Any, ...]]) -> None:
        alike: dict[str, list[Any]] = {}
        for key in sorted(self._places, key=lambda key: plainness(str(key))):
            alike.setdefault(name_key(str(key)), []).append(key)
        columns = []
        for name, keys in alike.items():
            if keys[1:] and any(sum(key in shape for key in keys) > 1 for shape in shapes):
                self._spelt_apart.add(name)
            columns += [[key] for key in keys] if name in self._spelt_apart else [keys]
        columns.sort(key=lambda keys: max(map(self._places.__getitem__, keys)))
        self._header = replace(Header.of([str(keys[0]) for keys in columns]), sparse=True)
        self.spellings = {h.key: keys for h, keys in zip(self._header, columns, strict=True)}

    def _values(self, records: list[Mapping[Any, Any]], key: str) -> list[Any]:
        first, *others = self.spellings[key]
        values = [record.get(first) for record in records]
        for spelling in others:
            values = [r.get(spelling, value) for r, value in zip(records, values, strict=True)]
        return values


def numbered_lines(first_line: int, text: str) -> Iterator[list[tuple[int, str]]]:
    """The lines that are neither empty nor comments, a chunk's worth at a time."""
    numbered = enumerate(text.split("\n"), first_line)
    present = [(line, text) for line, text in numbered if not _NO_RECORD.match(text)]
    for start in range(0, len(present), RECORDS_PER_CHUNK):
        yield present[start : start + RECORDS_PER_CHUNK]


def holds_categories(key: str, cells: list[Any]) -> bool:
    """Lists do, and so do TCP flags in quotes, which Suricata writes as bare hex: `02`, `1b`."""
    kinds = set(map(type, cells))
    return list in kinds or (str in kinds and "tcp_flags" in key)


def flattened(record: Mapping[Any, Any]) -> Mapping[Any, Any]:
    if dict not in map(type, record.values()):
        return record
    flat = {}
    for key, value in record.items():
        if type(value) is dict:
            flat.update({f"{key}.{inner}": leaf for inner, leaf in flattened(value).items()})
        else:
            flat[key] = value
    return flat
