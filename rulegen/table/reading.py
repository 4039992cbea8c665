"""Any data, as a run of chunks of the rows that `--where` picks."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from rulegen.errors import InputError
from rulegen.findings.inputs import InputFile
from rulegen.model.values import PADDING, name_key
from rulegen.table.cells.parsing import as_text
from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats import frames, read_source
from rulegen.table.header import Header
from rulegen.table.io.pieces import Piece
from rulegen.table.io.sources import File, list_files
from rulegen.table.io.streams import unpacked
from rulegen.table.options import Data, ReadOptions

IN_MEMORY = "table in memory"


def describe_inputs(data: Data, rows: Mapping[str, int]) -> tuple[InputFile, ...]:
    """The provenance of the data, given the rows that were read from each source."""
    files = list_files(data) or [File(IN_MEMORY, None)]
    return tuple(InputFile(file.name, file.sha256(), rows.get(file.name, 0)) for file in files)


def read_chunks(data: Data, options: ReadOptions, wanted: Wanted) -> Iterator[tuple[str, Chunk]]:
    """Each chunk with the name of its source."""
    where = _Where(options.where)

    def wanted_too(header: Header) -> Mapping[str, bool]:
        return {**wanted(header), **dict.fromkeys(where.keys(header), True)}

    for name, chunk in _all_chunks(data, options, wanted_too if options.where else wanted):
        yield name, where.pick(chunk) if options.where else chunk
    where.check()


def _all_chunks(data: Data, options: ReadOptions, wanted: Wanted) -> Iterator[tuple[str, Chunk]]:
    files = list_files(data)
    if files is None:
        yield from ((IN_MEMORY, chunk) for chunk in frames.read(data, options, wanted))
        return
    sizes = [file.size or 0 for file in files]
    total = sum(sizes)
    for file, size, done in zip(files, sizes, accumulate(sizes, initial=0), strict=False):
        if isinstance(file, Piece):
            yield from ((file.name, chunk) for chunk in file.chunks(options, wanted))
            continue
        with file.open() as packed:
            for source in unpacked(packed, size):
                for chunk in read_source(source, options, wanted):
                    read = chunk.share_read or packed.share_read()
                    share = (done + read * size) / total if read and total else None
                    yield file.name, replace(chunk, share_read=share)


class _Where:
    def __init__(self, tests: Sequence[str]) -> None:
        self._values: dict[tuple[str, bool], list[str]] = {}
        self._header: Header | None = None
        self._unmet: set[str] = set()
        for test in tests:
            if not (parts := re.fullmatch(r"(.+?)(!=|==?)(.*)", test, re.DOTALL)):
                raise InputError(f"--where takes COL=VALUE or COL!=VALUE, not {test!r}.")
            name, negated = name_key(parts[1]), parts[2] == "!="
            self._values.setdefault((name, negated), []).append(parts[3].strip(PADDING))
            self._unmet.add(name)

    def keys(self, header: Header) -> list[str]:
        return [heading.key for name, _ in self._values if (heading := header.find(name))]

    def pick(self, chunk: Chunk) -> Chunk:
        self._header = chunk.header
        chosen = np.ones(chunk.size, dtype=bool)
        for (name, negated), values in self._values.items():
            if chunk.header.sparse and not chunk.header.find(name):
                chosen &= ("" in values) != negated
                continue
            self._unmet.discard(name)
            key = chunk.header.require(name, "for --where", chunk.path).key
            text = as_text(chunk.columns[key]).fill_null("").str.strip_chars(PADDING)
            chosen &= text.is_in(values).to_numpy() != negated
        return chunk.filter(chosen)

    def check(self) -> None:
        """Where rows leave out their unset keys, only the end shows that a key is misspelt."""
        if self._unmet and self._header is not None:
            self._header.require(min(self._unmet), "for --where")
