"""Column names: as the file spells them, as rules call them, and as they match across files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rulegen.errors import InputError, suggestion
from rulegen.model.values import name_key
from rulegen.phrases import listed
from rulegen.table import limits

TIMESTAMP = "timestamp"
"""The column that is added to a table which has the date and the time apart."""

_LOGS = {
    "zeek/conn": ("id.resp_p", "conn_state"),
    "zeek/dns": ("id.resp_p", "trans_id", "query"),
    "zeek/http": ("id.resp_p", "trans_depth", "uri"),
    "zeek/ssl": ("id.resp_p", "resumed", "established"),
    "zeek/ssh": ("id.resp_p", "auth_attempts"),
    "suricata/eve": ("timestamp", "event_type", "flow_id"),
}


@dataclass(frozen=True, slots=True)
class Heading:
    name: str
    """Trimmed, and distinct within its header."""
    spelling: str
    key: str
    """The same for the same column in another file."""
    hidden: bool = False
    """A script that reads rows by name cannot see it: it has no name, or a later column's."""
    added: bool = False
    """The file has no such column: a folder's name gives it, or other columns do."""


@dataclass(frozen=True)
class Header:
    headings: tuple[Heading, ...]
    categorical: frozenset[str] = frozenset()
    """The keys of columns that the format itself declares to be categories."""
    sparse: bool = False
    """Rows leave out their unset keys, so a column that is absent is merely missing."""
    numbered: bool = False
    """The table has no names of its own."""
    weights: str | None = None
    """The key of a column that the format itself declares to weigh the rows."""
    zeek_path: str | None = None
    """What a Zeek log calls itself, such as `conn`."""

    @classmethod
    def of(
        cls, spellings: Sequence[str], path: str | None = None, categorical: Iterable[int] = ()
    ) -> Header:
        check_width(len(spellings), path)
        headings = _headings([spelling.replace("\ufeff", "") for spelling in spellings])
        return cls(headings, frozenset(headings[position].key for position in categorical))

    @classmethod
    def of_width(cls, width: int, path: str | None = None) -> Header:
        return replace(cls.of([numbered_name(i) for i in range(width)], path), numbered=True)

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(heading.key for heading in self)

    @property
    def logsource(self) -> str | None:
        """What wrote the table, as Sigma's `PRODUCT/SERVICE`, where that shows."""
        if self.zeek_path:
            return f"zeek/{self.zeek_path}"
        return next((log for log, marks in _LOGS.items() if self.keys.issuperset(marks)), None)

    @cached_property
    def product(self) -> str | None:
        return self.logsource and self.logsource.split("/")[0]

    def __iter__(self) -> Iterator[Heading]:
        return iter(self.headings)

    def __len__(self) -> int:
        return len(self.headings)

    @cached_property
    def _by_spelling(self) -> dict[str, Heading]:
        return {h.name: h for h in self} | {h.spelling: h for h in self}

    @cached_property
    def _by_name_key(self) -> dict[str, Heading]:
        return {name_key(heading.name): heading for heading in self}

    def find(self, *spellings: str | None) -> Heading | None:
        """The column spelt in one of these ways, or failing that, in another case or padding."""
        given = [spelling for spelling in spellings if spelling is not None]
        exact = [self._by_spelling.get(spelling) for spelling in given]
        loose = [self._by_name_key.get(name_key(spelling)) for spelling in given]
        return next(filter(None, exact + loose), None)

    def keys_of(self, names: Iterable[str | None]) -> set[str]:
        """The keys of those of the named columns that are here."""
        return {heading.key for name in names if (heading := self.find(name))}

    def without(self, names: Iterable[str | None]) -> Header:
        keys = self.keys_of(names)
        return Header(tuple(heading for heading in self if heading.key not in keys))

    def require(self, name: str, purpose: str, path: str | None = None) -> Heading:
        if heading := self.find(name):
            return heading
        raise self.lacks(name, purpose, path)

    def lacks(self, name: str, purpose: str, path: str | None) -> InputError:
        names = [heading.name for heading in self]
        if self.numbered:
            advice = f" The table has no header: name its {len(names)} columns with --names."
        else:
            advice = suggestion(name, names) or f" The columns are {listed(names)}."
        return InputError(f"There is no column {name!r} {purpose}.{advice}", path=path)


def numbered_name(position: int) -> str:
    return f"column_{position + 1}"


def check_width(width: int, path: str | None) -> None:
    if width > limits.COLUMNS:
        raise InputError(
            f"The table has {width:,} columns, and the limit is {limits.COLUMNS:,}.", path=path
        )


def _headings(spellings: list[str]) -> tuple[Heading, ...]:
    # Of equal names the last keeps its own, since that is the one which csv.DictReader keeps.
    last = {spelling: position for position, spelling in enumerate(spellings)}
    names = []
    owner = {spelling.strip(): position for spelling, position in last.items()} | last
    for position, spelling in enumerate(spellings):
        name = spelling.strip()
        if not name:
            name = numbered_name(position)
        if owner.get(name, position) != position:
            name = f"{name} (column {position + 1})"
        names.append(name)
    sharing = Counter(map(name_key, names))
    return tuple(
        Heading(
            name,
            spelling,
            key=name_key(name) if sharing[name_key(name)] == 1 else f" {name}",
            hidden=last[spelling] != position or not spelling.strip(),
        )
        for position, (name, spelling) in enumerate(zip(names, spellings, strict=True))
    )


def merge_headers(headers: Iterable[Header]) -> Header:
    """Every column once, in an order that does not depend on which header came first."""
    fullest_first = sorted(headers, key=lambda h: (-len(h), sorted(c.key for c in h)))
    if len(fullest_first) == 1:
        return fullest_first[0]
    keys: list[str] = []
    chosen: dict[str, Heading] = {}
    for header in fullest_first:
        previous = None
        for heading in header:
            if heading.key not in chosen:
                keys.insert(keys.index(previous) + 1 if previous else 0, heading.key)
            known = chosen.get(heading.key, heading)
            chosen[heading.key] = min(known, heading, key=lambda h: plainness(h.spelling))
            previous = heading.key
        check_width(len(keys), None)
    paths = {header.zeek_path for header in fullest_first}
    return Header(
        tuple(chosen[key] for key in keys),
        sparse=all(header.sparse for header in fullest_first),
        numbered=any(header.numbered for header in fullest_first),
        weights=max(header.weights or "" for header in fullest_first) or None,
        zeek_path=paths.pop() if len(paths) == 1 else None,
    )


def plainness(spelling: str) -> tuple[int, str]:
    """Orders the spellings of one name: unpadded before padded, lower case before upper."""
    return len(spelling), spelling.swapcase()
