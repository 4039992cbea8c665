"""`--where`: picking rows as they are read, and as the conditions that a policy keeps."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rulegen.errors import InputError
from rulegen.model import Categories, Condition, Feature, NumberSet, Range, Schema
from rulegen.model.condition import Mask
from rulegen.model.values import key_text, name_key, number_text, parse_number
from rulegen.phrases import listed
from rulegen.table.cells.parsing import as_keys, quoted_cell
from rulegen.table.chunk import Chunk
from rulegen.table.header import Header

_ROWS_TO_SHOW_VALUES_OF = 10_000
_noted: ContextVar[list[InputError] | None] = ContextVar("noted", default=None)


@contextmanager
def one_of_several_pieces() -> Iterator[list[InputError]]:
    """Input with no row to use is an error only if every piece is so. Here it is merely noted."""
    noted: list[InputError] = []
    token = _noted.set(noted)
    try:
        yield noted
    finally:
        _noted.reset(token)


def no_row_to_use(error: InputError) -> None:
    if (noted := _noted.get()) is None:
        raise error
    noted.append(error)


@dataclass(frozen=True)
class WhereTest:
    """All the `=`, or all the `!=`, on one column. A missing value is None."""

    name: str
    negated: bool
    values: tuple[str | None, ...]

    def holds(self, cell: str) -> bool:
        return (key_text(cell) in self.values) != self.negated

    def holds_each(self, keys: pl.Series) -> Mask:
        listed = keys.is_in([value for value in self.values if value is not None])
        return np.asarray(listed.fill_null(None in self.values).to_numpy() != self.negated)


def parse_tests(texts: Sequence[str]) -> list[WhereTest]:
    tests: dict[tuple[str, bool], WhereTest] = {}
    for text in texts:
        if not (parts := re.fullmatch(r"(.+?)(!=|==?)(.*)", text, re.DOTALL)):
            raise InputError(f"--where takes COL=VALUE or COL!=VALUE, not {text!r}.")
        name, negated, value = parts[1].strip(), parts[2] == "!=", key_text(parts[3])
        test = tests.get((name_key(name), negated), WhereTest(name, negated, ()))
        tests[name_key(name), negated] = replace(test, values=(*test.values, value))
    return list(tests.values())


class ValuesSeen(dict[str, Counter[str | None]]):
    """The first values of some columns, to show when no row passes."""

    def note(self, name: str, cells: pl.Series) -> None:
        if self.setdefault(name, Counter()).total() < _ROWS_TO_SHOW_VALUES_OF:
            self[name].update(as_keys(cells[:_ROWS_TO_SHOW_VALUES_OF]))

    def __str__(self) -> str:
        found = {name: [v for v, _ in own.most_common() if v] for name, own in self.items()}
        return " ".join(
            f"Column {name!r} has {listed(values, quoted_cell) or 'no value'}."
            for name, values in found.items()
        )


class Where:
    """Picks the rows of a run of chunks, and remembers enough to say why none was picked."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts, self._tests = texts, parse_tests(texts)
        self._header: Header | None = None
        self.names = [test.name for test in self._tests]
        self._absent = set(self.names)
        self._values = ValuesSeen()
        self._picked_some = False

    def chosen(self, chunk: Chunk) -> Mask:
        """A ragged row is kept, to be refused, if it may have been cut before a tested cell."""
        self._header = chunk.header
        chosen, in_doubt = np.ones(chunk.size, dtype=bool), np.zeros(chunk.size, dtype=bool)
        for test in self._tests:
            heading = chunk.header.find(test.name)
            if heading or not chunk.header.sparse:
                heading = chunk.header.require(test.name, "for --where", chunk.path)
                self._absent.discard(test.name)
            keys = as_keys(chunk.cells(heading))
            chosen &= test.holds_each(keys)
            if chunk.ragged:
                in_doubt |= keys.is_null().to_numpy() & chunk.is_ragged()
            if not self._picked_some:
                self._values.note(test.name, keys)
        self._picked_some |= bool(chosen.any())
        return chosen | in_doubt

    def check(self, path: str | None) -> None:
        """Where rows leave out their unset keys, only the end shows that a key is misspelt."""
        if self._absent and self._header is not None:
            no_row_to_use(self._header.lacks(min(self._absent), "for --where", path))
        elif not self._picked_some and any(self._values.values()):
            asked = " ".join(f"--where {text}" for text in self._texts)
            no_row_to_use(InputError(f"No row passes {asked}. {self._values}", path=path))


def with_where(schema: Schema, texts: Sequence[str]) -> Schema:
    """The schema keeps these tests, but for any on its label. A new column is a category."""
    conditions = []
    for test in parse_tests(texts):
        if name_key(test.name) != name_key(schema.label):
            feature = schema.find(test.name) or Feature(test.name, "category")
            schema = schema.with_features([feature])
            conditions.append(_condition(test, feature, schema))
    return replace(schema, where=tuple(conditions))


def _condition(test: WhereTest, feature: Feature, schema: Schema) -> Condition:
    texts = [value for value in test.values if value is not None]
    name, negated, missing = feature.name, test.negated, (None in test.values) != test.negated
    if feature.type == "category":
        values = frozenset(schema.category(feature, text) or text for text in texts)
        return Categories(feature=name, values=values, negated=negated, missing=missing)
    if numbers := tuple(dict.fromkeys(_numbers(texts))):
        return NumberSet(feature=name, values=numbers, negated=negated, missing=missing)
    return Range(feature=name, gt=-np.inf if negated else np.inf, missing=missing)


def _numbers(texts: Sequence[str]) -> Iterator[float]:
    """A word, as in `port!=unset`, is in no column of numbers."""
    for text in texts:
        with suppress(ValueError):
            yield parse_number(text)


def where_texts(schema: Schema) -> Iterator[str]:
    """Those of a policy's conditions that `--where` can spell."""
    for condition in schema.where:
        feature = schema.by_name[condition.feature]
        if isinstance(condition, Categories):
            values = [text for value in condition.values for text in feature.spellings(value)]
        elif isinstance(condition, NumberSet):
            values = list(map(number_text, condition.values))
        else:
            continue
        values += [""] * (condition.missing != condition.negated)
        yield from (f"{feature.name}{'!' * condition.negated}={v}" for v in sorted(values))
