"""The boolean expression as SQL. It may be NULL for false, which is all the same to a WHEN."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from ipaddress import IPv4Network, IPv6Network
from typing import assert_never

from rulegen.model import Schema
from rulegen.render.targets import expression as ex
from rulegen.render.targets.spelling import spellings
from rulegen.render.targets.sql.columns import Column, Columns, Kind
from rulegen.render.targets.sql.dialects import Dialect, listed
from rulegen.render.targets.sql.macros import Macro, macros

_MOST_SUBNETS_SHOWN = 8


class Conditions:
    def __init__(self, schema: Schema, dialect: Dialect, columns: Columns, inline: bool) -> None:
        """If `inline`, each test reads its own column. Otherwise it names the value."""
        self._schema, self._dialect, self._columns = schema, dialect, columns
        self._sql, self._inline = macros(dialect), inline
        # A long policy makes the same few tests many times.
        self._column = cache(self._column_of)
        self._value = cache(self._value_of)
        self.sql = cache(self._sql_of)

    def terms(self, expression: ex.Expression) -> list[str]:
        return list(map(self.sql, ex.terms(expression)))

    def columns(self, expressions: Iterable[ex.Expression]) -> list[Column]:
        tests = (test for expression in expressions for test in ex.tests_in(expression))
        reads = dict.fromkeys((test.feature, self._kind(test)) for test in tests)
        return [self._column(*read) for read in reads]

    def _kind(self, test: ex.Test | ex.IsMissing) -> Kind:
        if isinstance(test, ex.Test) and isinstance(test.values, ex.InSubnets):
            return "address"
        return self._schema.by_name[test.feature].type

    def _column_of(self, feature: str, kind: Kind) -> Column:
        return self._columns.column(feature, kind, inline=self._inline)

    def _value_of(self, column: Column, as_written: bool = False) -> str:
        if not self._inline:
            return column.local
        return str(self._sql.category_text(column) if as_written else self._sql.value(column))

    def _sql_of(self, expression: ex.Expression) -> str:
        match expression:
            case ex.And(operands):
                return " AND ".join(map(self.sql, operands)) or "TRUE"
            case ex.Or(operands):
                return f"({' OR '.join(map(self.sql, operands))})" if operands else "FALSE"
            case ex.Not(operand):
                return self.sql(ex.opposite(operand))
            case ex.IsMissing(feature, negated):
                column = self._column(feature, self._kind(expression))
                if self._needs_no_reading(column):
                    return self._unread(column, [], not negated, negated)
                return f"{self._value(column)} IS {'NOT ' * negated}NULL"
            case ex.Test():
                return self._test(expression)
            case _:
                assert_never(expression)

    def _test(self, test: ex.Test) -> str:
        column, negated = self._column(test.feature, self._kind(test)), test.negated
        value, dialect, sql = self._value(column), self._dialect, self._sql
        match test.values:
            case ex.Within(bounds):
                written = " AND ".join(f"{value} {self._bound(bound)}" for bound in bounds)
            case ex.InNumbers(numbers):
                written = among(value, list(map(dialect.number, numbers)), negated)
            case ex.InTexts(categories):
                texts = self._spellings(test.feature, categories)
                if self._needs_no_reading(column):
                    return self._unread(column, texts, test.missing, negated)
                written = among(value, texts, negated)
            case ex.EndsWith(suffixes):
                written = self._by_length(sql.last, value, suffixes, negated)
            case ex.InSubnets(networks):
                prefixes = (prefix for network in networks for prefix in _prefixes(network))
                written = self._by_length(sql.first, value, prefixes, negated)
                shown = [*map(str, networks[:_MOST_SUBNETS_SHOWN]), "..."][: len(networks)]
                written += f" /* {', '.join(shown)} */"
            case _:
                assert_never(test.values)
        if not test.missing:
            return written
        return f"coalesce({written}, TRUE)" if self._inline else f"({written} OR {value} IS NULL)"

    def _bound(self, bound: ex.Bound) -> str:
        date = f" /* {bound.date} */" if bound.date else ""
        return f"{bound.operator} {self._dialect.number(bound.number)}{date}"

    def _spellings(self, name: str, categories: Iterable[str]) -> list[str]:
        return list(map(self._dialect.string, sorted(spellings(self._schema, name, categories))))

    def _needs_no_reading(self, column: Column) -> bool:
        return self._inline and column.kind == "category" and column.retypable is None

    def _unread(self, column: Column, texts: list[str], missing: bool, negated: bool) -> str:
        """A spelling of missing is in no list, so it needs a place only if that answer is wrong."""
        if missing != negated:
            texts = [*texts, *map(self._dialect.string, column.missing)]
        written = among(self._value(column, True), texts, negated)
        return f"coalesce({written}, TRUE)" if missing else written

    def _by_length(self, part: Macro, value: str, texts: Iterable[str], negated: bool) -> str:
        """One list for each length, so that thousands of texts make only a few tests."""
        lists = defaultdict(list)
        for text in dict.fromkeys(texts):
            lists[len(text)].append(self._dialect.string(text))
        tests = [among(part(value, length), lists[length], negated) for length in lists]
        return tests[0] if len(tests) == 1 else f"({(' AND ' if negated else ' OR ').join(tests)})"


def among(value: str, literals: list[str], negated: bool = False) -> str:
    if not literals:  # a rule may list only texts that no cell reads as, such as a missing one
        return f"{value} {'=' if negated else '<>'} {value}"
    if len(literals) == 1:
        return f"{value} {'<>' if negated else '='} {literals[0]}"
    return f"{value} {'NOT ' * negated}IN {listed(literals)}"


def _prefixes(network: IPv4Network | IPv6Network) -> list[str]:
    """How its addresses start, once `addresses.j2` has written them in hexadecimal."""
    digits = -(-network.prefixlen // 4)
    starts = network.subnets(new_prefix=4 * digits)
    return [f"v{network.version}:{each.network_address.packed.hex()[:digits]}" for each in starts]
