"""One policy's rules as SQL expressions over a table's row."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from ipaddress import ip_address

from rulegen.model import Categories, Condition, Feature, Rule, RuleSet, Schema
from rulegen.model.values import has_own_spellings
from rulegen.render.options import ExportOptions
from rulegen.render.targets.spelling import is_whole_number, listed_categories, slugs, spelt_out
from rulegen.render.targets.sql.dialects import dialect_named
from rulegen.render.targets.sql.macros import macros, on_one_line
from rulegen.render.wording import shown

_INFINITIES = ("inf", "infinity", "-inf", "-infinity")


@dataclass(frozen=True)
class Column:
    """What the macros need to read one of the table's columns."""

    feature: Feature
    name: str
    reference: str
    local: str
    """The name that its value has once it is read."""
    missing: tuple[str, ...]
    decimal_comma: bool
    listed: set[str]
    """The categories that any rule names."""

    @property
    def own_spellings(self) -> bool:
        """Some spellings of missing, such as -1, may be held in a column of numbers too."""
        return has_own_spellings(self.missing)

    @property
    def missing_or_nan(self) -> Iterable[str]:
        return dict.fromkeys((*self.missing, "nan", "NaN", "NAN", "-nan"))

    @property
    def lists_numbers(self) -> bool:
        """A text that it is compared with, such as `80`, could be held in a column of floats."""
        return any(map(is_whole_number, (*self.listed, *self.missing)))

    @property
    def lists_addresses(self) -> bool:
        return any(map(_is_address, self.listed))

    @property
    def word_characters(self) -> str:
        """Enough to spell infinity and every kind of missing, and never a numeral."""
        return "".join(sorted(set("".join((*self.missing, *_INFINITIES, " +nan")).lower())))

    def infinities_unlike_missing(self, condition: Condition) -> list[str]:
        return [text for text in _INFINITIES if condition.holds(float(text)) != condition.missing]


def _is_address(text: str) -> bool:
    try:
        ip_address(text)
    except ValueError:
        return False
    return True


class Writer:
    """Writes rules that name each column's value, which is read once beforehand."""

    def __init__(self, ruleset: RuleSet, options: ExportOptions, qualifier: str) -> None:
        """The qualifier goes before each of the table's columns."""
        self._dialect = dialect = dialect_named(options.dialect)
        self._sql = macros(dialect)
        self._ruleset = spelt_out(ruleset)
        self.size = ruleset.size
        self.reads_text = reads_text(ruleset.schema, options)
        self._test = cache(self._write_test)
        schema, listed = ruleset.schema, listed_categories(self._ruleset)
        # In DuckDB a value could hide the table's name; SQLite renames one called true or false.
        reserved = [qualifier, "true", "false"]
        names = slugs([*reserved, *listed])[len(reserved) :]
        self.columns = {
            feature.name: Column(
                feature,
                name=options.field_name(feature),
                reference=qualifier + dialect.name(options.field_name(feature)),
                local=dialect.name(self._sql.local_prefix + slug),
                missing=schema.missing_spellings,
                decimal_comma=schema.decimal_comma,
                listed=listed[feature.name],
            )
            for feature, slug in zip(ruleset.used_features, names, strict=True)
        }

    def rule_id(self) -> str:
        """The id of the first rule that matches, or NULL."""
        string, rules = self._dialect.string, self._ruleset.rules
        arms = [(rule, f"{string(rule.id)}  -- {commented(rule.verdict)}") for rule in rules]
        return self._first_match(arms, "NULL" if arms else "nullif('', '')")

    def verdict(self) -> str:
        string = self._dialect.string
        arms = [(rule, string(rule.verdict)) for rule in self._ruleset.rules]
        return self._first_match(arms, string(self._ruleset.default))

    def verdict_of(self, rule_id: str) -> str:
        """The verdict, looked up from a column that holds the rule's id."""
        ids: dict[str, list[str]] = {}
        for rule in self._ruleset.rules:
            ids.setdefault(rule.verdict, []).append(rule.id)
        ids.pop(self._ruleset.default, None)
        string, strings = self._dialect.string, self._dialect.strings
        arms = [([f"{rule_id} IN {strings(ids[verdict])}"], string(verdict)) for verdict in ids]
        return str(self._sql.case(arms, string(self._ruleset.default)))

    def predicate(self, position: int) -> str:
        """True where a rule holds and no earlier rival does; false, never NULL, elsewhere."""
        rule, rivals = self._ruleset.rules[position], self._ruleset.exceptions(position)
        holds = f"coalesce({' AND '.join(self._tests(rule)) or 'TRUE'}, FALSE)"
        expression = self._sql.case([(self._tests(rival), "FALSE") for rival in rivals], holds)
        return on_one_line(self.scoped(expression, (rule, *rivals)))

    def scoped(self, expression: str, rules: Iterable[Rule] | None = None) -> str:
        """The expression, in a subquery that reads the columns of these rules, or of all."""
        rules = self._ruleset.rules if rules is None else rules
        used = dict.fromkeys(condition.feature for rule in rules for condition in rule.conditions)
        columns = [self.columns[name] for name in used]
        return str(self._sql.scope(columns, expression)) if columns else expression

    def _first_match(self, arms: Iterable[tuple[Rule, str]], otherwise: str) -> str:
        return str(self._sql.case([(self._tests(rule), then) for rule, then in arms], otherwise))

    def _tests(self, rule: Rule) -> list[str]:
        return list(map(self._test, rule.conditions))

    def _write_test(self, condition: Condition) -> str:
        """It is NULL rather than false for a missing value, which is all the same to a WHEN."""
        value = self._value(condition)
        if condition.no_values:
            return f"{value} IS NULL" if condition.missing else "FALSE"
        if condition.all_values:
            return "TRUE" if condition.missing else f"{value} IS NOT NULL"
        if isinstance(condition, Categories):
            operator = "NOT IN" if condition.negated else "IN"
            test = f"{value} {operator} {self._dialect.strings(sorted(condition.values))}"
        else:
            test = " AND ".join(
                f"{value} {'>' if side == 'gt' else '<='} {self._dialect.number(bound)}"
                for side, bound in condition.tests.items()
            )
        return self._or_missing(test, value) if condition.missing else test

    def _value(self, condition: Condition) -> str:
        return self.columns[condition.feature].local

    def _or_missing(self, test: str, value: str) -> str:
        return f"({test} OR {value} IS NULL)"


class InlineWriter(Writer):
    """Writes predicates that read each column where they test it, with no subquery."""

    def scoped(self, expression: str, rules: Iterable[Rule] | None = None) -> str:
        return expression

    def _write_test(self, condition: Condition) -> str:
        # A spelling of missing is in no list, so it needs a place only where that answer is wrong.
        if isinstance(condition, Categories) and condition.missing != condition.negated:
            spellings = self._ruleset.schema.missing_spellings
            condition = replace(condition, values=condition.values.union(spellings))
        test = super()._write_test(condition)
        if isinstance(condition, Categories) or self.reads_text:
            return test
        return str(self._sql.typed_test(self.columns[condition.feature], condition, test))

    def _value(self, condition: Condition) -> str:
        column = self.columns[condition.feature]
        if isinstance(condition, Categories):
            return str(self._sql.category_text(column))
        return str((self._sql.number if self.reads_text else self._sql.typed_number)(column))

    def _or_missing(self, test: str, value: str) -> str:
        return f"coalesce({test}, TRUE)"


def reads_text(schema: Schema, options: ExportOptions) -> bool:
    """Whether predicates read a number column's text, as the whole query always does."""
    odd_numerals = schema.decimal_comma or any(feature.hex for feature in schema.features)
    asked = options.raw_names or options.dialect == "sqlite"
    return asked or odd_numerals or has_own_spellings(schema.missing_spellings)


def commented(text: str) -> str:
    """A user's text, safe in a comment, even from the ${...} that Spark would replace there."""
    return shown(text).replace("${", "$\\{")
