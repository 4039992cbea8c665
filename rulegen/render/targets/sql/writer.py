"""One policy as SQL expressions over a table's row."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import Literal

from rulegen.model import Rule, RuleSet
from rulegen.render.options import ExportOptions
from rulegen.render.targets import expression as ex
from rulegen.render.targets.sql.columns import Column, Columns
from rulegen.render.targets.sql.conditions import Conditions, among
from rulegen.render.targets.sql.dialects import dialect_named
from rulegen.render.targets.sql.macros import macros, on_one_line


class Writer:
    def __init__(self, ruleset: RuleSet, options: ExportOptions, qualifier: str) -> None:
        """The qualifier goes before each of the table's columns."""
        self.policy = ruleset
        self._dialect = dialect = dialect_named(options.dialect)
        self._sql = macros(dialect)
        self.table_columns = Columns(ruleset, options, qualifier)
        self._named = Conditions(ruleset.schema, dialect, self.table_columns, inline=False)
        self._inline = Conditions(ruleset.schema, dialect, self.table_columns, inline=True)
        self._expressions: dict[int, ex.Expression] = {}
        self._reads_inline = cache(lambda column: bool(self._sql.reads_inline(column)))

    @cached_property
    def columns(self) -> list[Column]:
        """Those that the rules test."""
        return self._named.columns(map(self._expression, self.policy.rules))

    @cached_property
    def where(self) -> str | None:
        """True for the rows that the policy judges, if it does not judge them all."""
        where = self.policy.schema.where
        return self._alone(ex.of_conditions(where), (), None) if where else None

    def tests(self, rule: Rule) -> list[str]:
        return self._named.terms(self._expression(rule))

    def first_match(self, outcome: Literal["id", "verdict"], included: str | None = None) -> str:
        """The id or the verdict of the first rule that matches, or NULL."""
        string, rules = self._dialect.string, self.policy.rules
        arms = [(self.tests(rule), string(getattr(rule, outcome))) for rule in rules]
        excluded = [([f"NOT {included}"], "NULL")] if included else []
        return str(self._sql.case([*excluded, *arms])) if arms else "nullif('', '')"

    def verdict_of(self, rule_id: str) -> str:
        """The verdict, looked up from a column that holds the rule's id."""
        string = self._dialect.string
        ids: dict[str, list[str]] = {}
        for rule in self.policy.alerting:
            ids.setdefault(rule.verdict, []).append(string(rule.id))
        arms = [([among(rule_id, ids[verdict])], string(verdict)) for verdict in ids]
        return str(self._sql.case(arms, string(self.policy.default)))

    def predicate(self, position: int) -> str:
        """True where a rule holds and no earlier rival does; false, never NULL, elsewhere."""
        rivals = list(map(self._expression, self.policy.exceptions(position)))
        own = self._expression(self.policy.rules[position])
        return on_one_line(self._alone(own, rivals, self.where))

    def _alone(self, own: ex.Expression, rivals: Sequence[ex.Expression], where: str | None) -> str:
        """It needs no step before it: it reads its own columns, in a subquery if it must."""
        columns = self._inline.columns([own, *rivals])
        if all(map(self._reads_inline, columns)):
            excluded = f"WHEN NOT {where} THEN FALSE" if where else ""
            numbers = [column for column in columns if column.typed]
            refusal = str(self._sql.refuse_text(numbers)) if numbers else ""
            return _unless(self._inline, own, rivals, excluded, refusal)
        body = _unless(self._named, own, rivals)
        subquery = self._sql.subquery(self._named.columns([own, *rivals]), body, where)
        return f"coalesce({subquery}, FALSE)" if where else str(subquery)

    def _expression(self, rule: Rule) -> ex.Expression:
        if id(rule) not in self._expressions:
            self._expressions[id(rule)] = ex.of_conditions(rule.conditions)
        return self._expressions[id(rule)]


def _unless(
    conditions: Conditions, own: ex.Expression, rivals: Iterable[ex.Expression], *first: str
) -> str:
    exceptions = (f"WHEN {conditions.sql(rival)} THEN FALSE" for rival in rivals)
    arms = " ".join(filter(None, (*first, *exceptions)))
    holds = f"coalesce({conditions.sql(own)}, FALSE)"
    return f"CASE {arms} ELSE {holds} END" if arms else holds
