"""The table's columns, with all that the macros need to read each one."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from rulegen.model import Categories, Condition, Feature, NumberSet, Range, RuleSet
from rulegen.model.condition.addresses import address, address_text
from rulegen.model.values import has_own_spellings, number_text, retyped_text
from rulegen.render.options import ExportOptions
from rulegen.render.targets.spelling import is_whole_number, slugs
from rulegen.render.targets.sql.dialects import dialect_named
from rulegen.render.targets.sql.numbers import literal, sqlite_literal

Kind = Literal["number", "time", "category", "address", "key"]
"""What a column is read as. An address is for a subnet's test, and a key for alerts."""

# The templates' own names. Like those of the values, they end in _, and so are no keywords.
_RESERVED = ("rule_", "verdict_", "row_", "included_", "missing_", "numeral_", "inf_")

_TIME_OR_ID = re.compile(
    r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?"  # a time of day
    r"|\d{1,4}([-/. ])\d\d?\4\d{1,4}([T ]\d.*)?"  # a date
    r"|(?=.*[A-F])[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}"  # a UUID in capitals
)
_NUMERAL = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[+-][0-9]+)?")
_KEPT_AS_WRITTEN = re.compile(r"\d\d:\d\d:\d\d|\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Column:
    kind: Kind
    name: str
    reference: str
    """How the query gets its cell."""
    local: str
    """The name that its value has once it is read."""
    position: int
    """From 1, among those that the query reads."""
    inline: bool
    """It is read where it is tested, so it can name nothing that the query says once."""
    typed: bool
    """It is a number column that must hold numbers."""
    missing: tuple[str, ...]
    decimal_comma: bool
    hex: bool
    booleans: bool
    listed: frozenset[str]
    """Every text that a rule compares it with."""
    numbers: frozenset[float]
    """Every number that a rule compares it with."""
    in_sqlite: bool
    tells_missing: bool
    """If not, every test gives a missing value the answer that it gives to any unlisted text."""

    @cached_property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "time")

    def as_argument(self, name: str) -> "Column":
        return replace(self, reference=name)

    @cached_property
    def own_spellings(self) -> bool:
        return has_own_spellings(self.missing)

    @cached_property
    def missing_numbers(self) -> list[float]:
        """The spellings of missing, such as -1, that a column of numbers can hold too."""
        numerals = filter(_NUMERAL.fullmatch, self.missing)
        return [float(text) for text in numerals if number_text(float(text)) == text]

    @cached_property
    def lists_numbers(self) -> bool:
        """A text that it is compared with, such as `80`, could be held in a column of floats."""
        return any(map(is_whole_number, (*self.listed, *self.missing)))

    @cached_property
    def holds_addresses(self) -> bool:
        return self.kind == "address" or any(address(text) is not None for text in self.listed)

    @cached_property
    def retypable(self) -> str | None:
        """A listed category that an engine would spell another way if it guessed a type for it."""
        if self.booleans:
            return None
        # SQLite has no booleans, and so holds true as 1.
        as_digit = min(self.listed & {"true", "false"}, default=None) if self.in_sqlite else None
        return min(filter(_retypable, self.listed), default=as_digit)

    @cached_property
    def likely_retyped(self) -> bool:
        """Not if it also lists plain words, as Zeek's history has `F` beside `ShADadFf`."""
        words = (text for text in self.listed - {"true", "false"} if text[:1].isalpha())
        return self.retypable is not None and all(map(_retypable, words))

    @cached_property
    def misread(self) -> list[tuple[str, float]]:
        """The tested numbers whose text SQLite may read one double off, with that text."""
        risky = sorted(n for n in self.numbers if sqlite_literal(n) != literal(n))
        return [(number_text(n), n) for n in risky if "e" not in number_text(n)]


def _retypable(category: str) -> bool:
    if (point := address(category)) is not None:
        return address_text(point) != category
    if _TIME_OR_ID.fullmatch(category):
        return not _KEPT_AS_WRITTEN.fullmatch(category)
    return retyped_text(category) is not None


def _is_plain_list(condition: Condition) -> bool:
    return isinstance(condition, Categories) and condition.missing == condition.negated


def _numbers(conditions: Iterable[Condition]) -> Iterator[float]:
    for condition in conditions:
        if isinstance(condition, Range):
            yield from (bound.value for bound in condition.bounds)
        elif isinstance(condition, NumberSet):
            yield from condition.values


class Columns:
    def __init__(self, ruleset: RuleSet, options: ExportOptions, qualifier: str) -> None:
        """The qualifier goes before each of the table's columns."""
        self._schema, self._options, self._qualifier = ruleset.schema, options, qualifier
        self._dialect = dialect_named(options.dialect)
        self._used = {feature.name: feature for feature in ruleset.used_features}
        self._conditions: dict[str, list[Condition]] = {}
        for conditions in (ruleset.schema.where, *(rule.conditions for rule in ruleset.rules)):
            for condition in conditions:
                self._conditions.setdefault(condition.feature, []).append(condition)
        self._takes_either = options.dialect == "duckdb" and not options.predicates
        self._taken = {*_RESERVED, *(options.field_name(f).lower() for f in self._used.values())}
        self._locals: dict[tuple[str, Kind], str] = {}

    def feature(self, name: str) -> Feature:
        """A column that only alerts name need not be among the policy's features."""
        return self._used.get(name) or self._schema.find(name) or Feature(name, "category")

    def column(self, name: str, kind: Kind, *, inline: bool = False) -> Column:
        feature, schema = self.feature(name), self._schema
        field = self._options.field_name(feature)
        path = field.split(".") if self._nested and all(field.split(".")) else [field]
        if self._takes_either and self._in_doubt(field):
            path = [f"#.{field}"]  # as duckdb.j2 flattens it
        in_json = len(path) > 1 and self._dialect.json_field is not None
        tests = self._conditions.get(name, ())
        listed = (text for category in feature.listed for text in feature.spellings(category))
        return Column(
            kind=kind,
            name=field,
            reference=self._dialect.column(self._qualifier, path),
            local=self._local(feature, kind),
            position=list(self._locals).index((feature.name, kind)) + 1,
            inline=inline,
            typed=kind == "number" and self._typed and not in_json,
            missing=schema.missing_spellings,
            decimal_comma=schema.decimal_comma,
            hex=feature.hex,
            booleans=feature.booleans is not None,
            listed=frozenset(listed if kind == "category" else ()),
            numbers=frozenset(_numbers(tests) if kind == "number" else ()),
            in_sqlite=self._options.dialect in (None, "sqlite"),
            tells_missing=kind != "category" or not all(map(_is_plain_list, tests)),
        )

    def has(self, name: str) -> bool:
        """Whether training saw a column of this name."""
        return name in (self._schema.label, *map(self._options.field_name, self._schema.features))

    @property
    def may_be_nested(self) -> bool:
        """Whether a column that has been read so far has a dotted name of unknown meaning."""
        features = (self.feature(name) for name, _ in self._locals)
        return any(map(self._in_doubt, map(self._options.field_name, features)))

    def _in_doubt(self, field: str) -> bool:
        from_zeek = (self._schema.logsource or "").startswith("zeek/")
        return "." in field and self._options.nested is None and not from_zeek

    @property
    def _typed(self) -> bool:
        """A dialect's predicates expect numbers too, unless something says that they are text."""
        options, schema = self._options, self._schema
        if options.typed or not options.predicates or options.dialect in (None, "sqlite"):
            return options.typed
        odd_numerals = schema.decimal_comma or any(feature.hex for feature in schema.features)
        return not (
            options.raw_names or odd_numerals or has_own_spellings(schema.missing_spellings)
        )

    @property
    def _nested(self) -> bool:
        """Where one query cannot take either shape, it goes by the log that training read."""
        options = self._options
        if options.nested is not None:
            return options.nested
        must_know = options.dialect in ("spark", "duckdb") and not self._takes_either
        return must_know and (self._schema.logsource or "").startswith("suricata/")

    def _local(self, feature: Feature, kind: Kind) -> str:
        if (feature.name, kind) not in self._locals:
            (slug,) = slugs([feature.name])
            local = f"{slug}_" if kind in (feature.type, "time") else f"{slug}_{kind}_"
            while local in self._taken:
                local = f"{slug}_{len(self._taken)}_" if local == f"{slug}_" else f"{local}_"
            self._taken.add(local)
            plain = local.isascii() and local[0].isalpha()
            self._locals[feature.name, kind] = local if plain else self._dialect.name(local)
        return self._locals[feature.name, kind]
