"""What is known of a column when its role is decided."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.model import Ranked
from rulegen.model.labels import name_words
from rulegen.table.header import Header, Heading

_LEVELS_TO_MATCH = 500
_CHARACTERS_TO_MATCH = 200
_NEARLY_ALL = 0.9
_FEW_LEVELS = 3
_W3C_SIDES = {"c-": "client", "s-": "server"}
_FILLER = re.compile(r"0(\.0+)?|-1|\[ ?\]|\{\}|none|unknown", re.IGNORECASE)
"""What logs put in a cell that does not apply."""
_MEASURE = (
    "byte|octets|pkt|packet|length|size|total|mean|dur|ttl|score|flows|tcpb"
    r"|(?<!ac)count(?!er)|(?<!ex|re|im)port|win(dow)?(\b|size)"
    "|throughput|volume|memory|pressure|freq|volt|service"
    r"|\b(len|cnt|tot|num|sum|rate|ratio|avg|std|max|min|iat|load|jit|proto|[bp]ps|d?pt?)\b"
)


@dataclass(frozen=True)
class Profile:
    """A column beside its rows' labels. A sample of the rows serves as well as all of them."""

    heading: Heading
    header: Header
    column: Ranked
    labels: Ranked | None = None
    benign: str | None = None
    strays: Sequence[str] = ()
    """Some of the words among a column of numbers."""
    share: float = 1
    """Of the distinct values, how many `column` holds."""

    @cached_property
    def words(self) -> list[str]:
        """A W3C log shortens `client` to `c` and `server` to `s`, which elsewhere is `source`."""
        words = name_words(self.heading.name)
        if self.heading.name[:2].lower() in _W3C_SIDES and self.header.find("c-ip"):
            words[0] = _W3C_SIDES[self.heading.name[:2].lower()]
        return words

    def is_named(self, pattern: str) -> bool:
        """Whether the name's words, run together in lower case, are this pattern."""
        return re.fullmatch(pattern, "".join(self.words)) is not None

    def ends_as(self, pattern: str) -> bool:
        """As `is_named`, for the whole name or what follows a dot: `layers.udp.srcport`."""
        parts = ["".join(name_words(part)) for part in self.heading.name.split(".")]
        endings = ("".join(parts[i:]) for i in range(1, len(parts)))
        return self.is_named(pattern) or any(re.fullmatch(pattern, end) for end in endings)

    def name_has(self, pattern: str) -> bool:
        return re.search(pattern, "".join(self.words)) is not None

    def words_have(self, pattern: str) -> bool:
        """As `name_has`, with a space between the words: `start time` has no `rtt`."""
        return re.search(pattern, " ".join(self.words)) is not None

    @property
    def is_named_as_measure(self) -> bool:
        return self.words_have(_MEASURE)

    @property
    def may_be_judged_by_values(self) -> bool:
        """A measure may take any values, and a table's only feature is meant as one."""
        return len(self.header) > 2 and not self.is_named_as_measure

    @property
    def is_number(self) -> bool:
        return self.column.levels.dtype != object

    @cached_property
    def is_whole(self) -> bool:
        levels = self.column.levels
        return self.is_number and bool((levels == np.floor(levels)).all())

    @property
    def is_consecutive(self) -> bool:
        levels = self.column.levels
        return self.is_whole and levels[-1] - levels[0] + 1 == len(levels)

    @property
    def counts_the_rows(self) -> bool:
        return self.is_consecutive and self.distinct == self.rows

    @cached_property
    def level_rows(self) -> NDArray[Any]:
        return self.column.level_counts()

    @property
    def singletons(self) -> int:
        """The values that only one row has."""
        return round(np.count_nonzero(self.level_rows == 1) / self.share)

    @property
    def distinct(self) -> int:
        return min(round(len(self.column.levels) / self.share), self.rows)

    @property
    def rows(self) -> int:
        return len(self.column.ranks)

    @cached_property
    def missing(self) -> int:
        return int(np.count_nonzero(self.column.is_missing()))

    @property
    def present(self) -> int:
        return self.rows - self.missing

    @property
    def missing_share(self) -> float:
        return self.missing / max(self.rows, 1)

    @property
    def _sample(self) -> NDArray[Any]:
        """Some of the distinct values, from all over their range."""
        return self.column.levels[:: len(self.column.levels) // _LEVELS_TO_MATCH + 1]

    @cached_property
    def _texts(self) -> list[str]:
        """Without fillers. A few addresses among zeros are the values of their column."""
        few_numbers = self.strays if self.distinct <= _FEW_LEVELS else ()
        texts = few_numbers if self.is_number else self._sample
        return [text[:_CHARACTERS_TO_MATCH] for text in texts if not _FILLER.fullmatch(text)]

    def values_match(self, pattern: str, share: float = _NEARLY_ALL) -> bool:
        """Whether nearly all of the distinct texts have this form."""
        return _match(self._texts, pattern, share)

    def digits_match(self, pattern: str) -> bool:
        return _match([f"{number:.0f}" for number in self._sample if number], pattern, _NEARLY_ALL)

    def is_mostly(self, pattern: str) -> bool:
        """As `values_match`, but fillers count."""
        return not self.is_number and _match(self._sample.tolist(), pattern, _NEARLY_ALL)

    def values_between(self, low: float, high: float, share: float = _NEARLY_ALL) -> bool:
        """Whether nearly all of a number column's distinct values lie in this range."""
        levels = self.column.levels
        if not self.is_number or not len(levels):
            return False
        inside = levels.searchsorted(high, side="right") - levels.searchsorted(low)
        return bool(inside >= share * len(levels))

    @property
    def has_decimals(self) -> bool:
        """Some fraction that points of thousands cannot give: 0.5, 1234.5 or 1.2345."""
        if not self.is_number or self.is_whole:
            return False
        sizes = np.abs(self.column.levels)
        sizes = sizes[sizes != np.floor(sizes)]
        return bool(((sizes < 1) | (sizes >= 1000) | (sizes != sizes.round(3))).any())

    @property
    def may_be_in_thousands(self) -> bool:
        """Numbers under 1000, some whole and the others with at most three decimals."""
        if not self.values_between(-1000, 1000, share=1) or self.is_whole or self.has_decimals:
            return False
        return bool((self.column.levels % 1 == 0).any())

    def against_labels(self, step: int = 1) -> "CrossTable":
        """The column's cross-table with the labels, on every `step`th row."""
        assert self.labels is not None
        every_step = slice(None, None, step)
        return CrossTable.of(self.column.take(every_step), self.labels.take(every_step))


def _match(texts: Sequence[str], pattern: str, share: float) -> bool:
    matches = re.compile(pattern, re.IGNORECASE).fullmatch
    allowed = (1 - share) * len(texts) + 1e-9
    misses = (1 for text in texts if not matches(text))
    return bool(texts) and next(islice(misses, int(allowed), None), None) is None


class CrossTable(NamedTuple):
    """Each pair of a rank and a label that occurs, sorted, with its number of rows."""

    ranks: NDArray[np.intp]
    labels: NDArray[np.intp]
    rows: NDArray[np.intp]

    @classmethod
    def of(cls, column: Ranked, labels: Ranked, rows: NDArray[Any] | None = None) -> "CrossTable":
        """`rows` says how many rows each cell stands for, if not one."""
        classes = len(labels.levels)
        pairs = column.ranks.astype(np.intp) * classes + labels.ranks
        distinct, counts = np.unique(pairs, return_counts=True)
        if rows is not None:
            counts = np.bincount(distinct.searchsorted(pairs), rows).astype(np.intp)
        return cls(distinct // classes, distinct % classes, counts)
