"""One policy's rules as SQL expressions over a table's row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from rulegen.model import Categories, Condition, Rule, RuleSet
from rulegen.model.values import MISSING_SPELLINGS
from rulegen.render.options import ExportOptions
from rulegen.render.spelling import is_whole_number, listed_categories, slugs, spelt_out
from rulegen.render.sql.dialects import dialect_named
from rulegen.render.sql.macros import macros, on_one_line
from rulegen.render.wording import shown


@dataclass(frozen=True)
class Column:
    """What the macros need to read one of the table's columns."""

    name: str
    reference: str
    missing: tuple[str, ...]
    decimal_comma: bool
    boolean: bool
    lists_numbers: bool
    """A text that it is compared with, such as `80`, could be held in a column of floats."""


class Writer:
    def __init__(self, ruleset: RuleSet, options: ExportOptions, qualifier: str) -> None:
        """The qualifier goes before each of the table's columns."""
        self._dialect = dialect_named(options.dialect)
        self._sql = macros(self._dialect)
        self._ruleset = spelt_out(ruleset)
        self._options, self._qualifier = options, qualifier
        self._listed = listed_categories(self._ruleset)
        local_names = map(self._dialect.name, slugs(self._listed))
        self._local_names = dict(zip(self._listed, local_names, strict=True))
        self._test = cache(self._write_test)
        self._reading = cache(self._write_reading)

    def rule_id(self) -> str:
        """The id of the first rule that matches, or NULL."""
        string = self._dialect.string
        rules = self._ruleset.rules
        arms = [(rule, f"{string(rule.id)}  -- {commented(rule.verdict)}") for rule in rules]
        return self._first_match(arms, "NULLIF('', '')" if not arms else "NULL")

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
        arms = [(rival, "FALSE") for rival in self._ruleset.exceptions(position)]
        arms.append((self._ruleset.rules[position], "TRUE"))
        return on_one_line(self._first_match(arms, "FALSE"))

    def _first_match(self, arms: Sequence[tuple[Rule, str]], otherwise: str) -> str:
        """A CASE over the rules, inside a scope that reads each column they use once."""
        tested = [(list(map(self._test, rule.conditions)), result) for rule, result in arms]
        case = self._sql.case(tested, otherwise)
        features = _features(rule for rule, _ in arms)
        values = [(self._local_names[name], self._reading(name)) for name in features]
        return str(self._sql.scope(values, case) if values else case)

    def _write_test(self, condition: Condition) -> str:
        """It is NULL rather than false for a missing value, which is all the same to a WHEN."""
        value = self._sql.member_prefix + self._local_names[condition.feature]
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
        return f"({test} OR {value} IS NULL)" if condition.missing else test

    def _write_reading(self, feature_name: str) -> str:
        schema = self._ruleset.schema
        feature = schema.by_name[feature_name]
        name = self._options.field_name(feature)
        column = Column(
            name=name,
            reference=self._qualifier + self._dialect.name(name),
            missing=schema.missing_spellings,
            decimal_comma=schema.decimal_comma,
            boolean=feature.booleans is not None,
            lists_numbers=any(
                map(is_whole_number, (*self._listed[feature_name], *schema.missing_spellings))
            ),
        )
        category, number = str(self._sql.category(column)), str(self._sql.number(column))
        if feature.type == "category":
            return category
        if set(schema.missing_spellings) <= set(MISSING_SPELLINGS):
            return number
        # A policy's own spellings, such as -1, can sit in a column of numbers too.
        return f"CASE WHEN {category} IS NOT NULL THEN {number} END"


def commented(text: str) -> str:
    """A user's text, safe in a comment, even from the ${...} that Spark would replace there."""
    return shown(text).replace("${", "$\\{")


def _features(rules: Iterable[Rule]) -> Iterable[str]:
    return dict.fromkeys(condition.feature for rule in rules for condition in rule.conditions)
