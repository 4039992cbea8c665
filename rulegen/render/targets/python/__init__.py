"""`rules.py`: the policy as a module that needs only the standard library."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from rulegen.findings.columns import ALERT_COLUMNS, output_names
from rulegen.model import Condition, NumberSet, Range, RuleSet, times, values
from rulegen.render.environment import fill
from rulegen.render.options import ExportOptions
from rulegen.render.targets import expression
from rulegen.render.targets.expression import Expression, InSubnets, Not, Test, tests_in
from rulegen.render.targets.python import layout
from rulegen.render.targets.python.fields import aliases, fields_of, key_of, lookalikes
from rulegen.render.targets.python.nesting import Leaf, Step, nested
from rulegen.render.targets.python.writer import Writer
from rulegen.render.wording import Wording, claim, quoted

# Spelling out every exception of a long ordered list would take space quadratic in its length.
_MOST_EXCEPTIONS = 2_000
# Past this, a whole number compares otherwise than the double that it is read as.
_EXACT_WHOLE_NUMBERS = 2**53


def render_python(ruleset: RuleSet, options: ExportOptions) -> str:
    return _Module(ruleset, options).whole()


def python_reader(ruleset: RuleSet) -> str:
    """The part that a policy's rules share. Pasting it twice does no harm."""
    return fill("python/pasted.py.j2", **_Module(ruleset, ExportOptions()).context)


def python_predicates(ruleset: RuleSet) -> Iterator[str]:
    """Each rule as a function of a record, safe alone. They call `python_reader`'s code."""
    module = _Module(ruleset, ExportOptions())
    for position in range(len(ruleset.rules)):
        writer = Writer(module.fields)
        function = module.predicate(position, expression.of_rule_alone(ruleset, position), writer)
        yield "\n\n\n".join([*writer.constants.values(), function]) + "\n"


class _Module:
    def __init__(self, ruleset: RuleSet, options: ExportOptions) -> None:
        self._policy, self._options = ruleset, options
        self.fields = fields_of(ruleset, options)
        self._names = layout.identifiers(rule.id for rule in ruleset.rules)
        self._where = expression.of_conditions(ruleset.schema.where)

    @cached_property
    def _conditions(self) -> dict[Condition, Expression]:
        policy = self._policy
        return {c: expression.of_condition(c) for c in (*policy.conditions, *policy.schema.where)}

    @cached_property
    def context(self) -> dict[str, Any]:
        """What the shared part is made from."""
        tests = (test for each in self._conditions.values() for test in tests_in(each))
        return {
            "policy": self._policy,
            "fields": list(self.fields.values()),
            "aliases": aliases(self.fields),
            "lookalikes": lookalikes(self._policy, self._options),
            "subnets": any(type(t) is Test and type(t.values) is InSubnets for t in tests),
            "times": any(field.type == "time" for field in self.fields.values()),
            "values": values,
            "finer_units": times.FINER_UNITS,
            "bracketed": layout.bracketed,
        }

    def whole(self) -> str:
        policy, options, writer = self._policy, self._options, Writer(self.fields)
        terse = Writer(self.fields, terse=True, constants=writer.constants)
        tested = {condition.feature for condition in policy.conditions}
        wording = Wording(policy.schema, options.field_map, stand_ins=False)
        columns = (
            n for f in policy.schema.features for n in (key_of(f, options), options.field_name(f))
        )
        context = self.context | {
            "claim": claim(policy),
            "wording": wording,
            "predicates": list(self._predicates(writer)),
            "in_scope": self._body(self._where, writer) if policy.schema.where else None,
            "where_fields": dict.fromkeys(self.fields[c.feature] for c in policy.schema.where),
            "tested": [field for name, field in self.fields.items() if name in tested],
            "columns": list(dict.fromkeys(columns)),
            "quick": self._reads_quickly(),
            "steps": "\n".join(_lines(nested(policy.rules), terse)),
            "tests": {c: self._test(c, wording, writer) for c in self._conditions},
            "constants": writer.constants,
            "times": self.context["times"] or policy.alerts is not None,
            "column": self._column,
            "alert_keys": self._alert_keys() if policy.alerts else {},
        }
        return fill("python/rules.py.j2", **context)

    def _predicates(self, writer: Writer) -> Iterator[str]:
        spelt_out = 0
        for position in range(len(self._policy.rules)):
            if spelt_out > _MOST_EXCEPTIONS:
                yield self.predicate(position, None, writer)
                continue
            alone = expression.of_rule_alone(self._policy, position)
            spelt_out += sum(isinstance(term, Not) for term in expression.terms(alone))
            yield self.predicate(position, alone, writer)

    def predicate(self, position: int, alone: Expression | None, writer: Writer) -> str:
        """Without the rule as it stands `alone`, it asks `classify` about its exceptions."""
        rule, where = self._policy.rules[position], expression.terms(self._where)
        whole = alone or expression.of_conditions(rule.conditions)
        own = expression.all_of(term for term in expression.terms(whole) if term not in where)
        asked = [] if alone else [f"classify(record) == {quoted(rule.verdict)}"]
        body = self._body(own, writer, asked)
        if where:
            # First, so that no cell of an excluded record is read.
            excluded = layout.statement(
                "if", writer.terms(expression.opposite(self._where)), ":", 4
            )
            body = [*self._readings(self._where), excluded, "    return False", *body]
        return fill(
            "python/predicate.py.j2", name=self._names[position], rule=rule, body=body
        ).rstrip()

    def _body(self, tested: Expression, writer: Writer, more: Sequence[str] = ()) -> list[str]:
        result = layout.statement("return", [*writer.terms(tested), *more], indent=4)
        return [*self._readings(tested), result]

    def _readings(self, tested: Expression) -> list[str]:
        fields = dict.fromkeys(self.fields[test.feature] for test in tests_in(tested))
        return [f"{field.variable} = {field.reading}" for field in fields]

    def _test(self, condition: Condition, wording: Wording, writer: Writer) -> str:
        """The arguments of a condition's entry in the table that `why` and `alerts` read."""
        field = self.fields[condition.feature]
        of_x = replace(writer, fields={condition.feature: replace(field, variable="x")})
        code = of_x.code(self._conditions[condition])
        parts = [quoted(field.name), quoted(wording.condition(condition))]
        parts.append(f"lambda x: {code}")
        if isinstance(condition, Range):
            parts += [repr(bound.value) for bound in condition.bounds]
        return layout.bracketed("_Test(", parts, ")", 8)

    def _column(self, name: str) -> tuple[str, str]:
        """The name and the key of a column of `alerts`, which need not be a feature."""
        feature, renamed = self._policy.schema.find(name), self._options.field_map
        if feature is None:
            return renamed.get(name, name), renamed.get(name, name)
        return renamed.get(feature.name, name), key_of(feature, self._options)

    def _alert_keys(self) -> dict[str, str]:
        """The record's key for each `by` column of an alert."""
        columns = dict(map(self._column, self._policy.alert_keys))
        names = output_names(list(columns), ALERT_COLUMNS)
        return {names[name]: key for name, key in columns.items()}

    def _reads_quickly(self) -> bool:
        """Whether `float` reads numerals as the policy does, and whole numbers compare alike."""
        for spelling in self._policy.schema.missing_spellings:
            with suppress(ValueError):
                if not math.isnan(float(spelling)):
                    return False
        numbers = [n for c in self._conditions if isinstance(c, Range) for n in c.meaning.values()]
        numbers += [n for c in self._conditions if isinstance(c, NumberSet) for n in c.values]
        return all(abs(number) < _EXACT_WHOLE_NUMBERS for number in numbers)


def _lines(steps: Sequence[Step], writer: Writer, indent: int = 4) -> Iterator[str]:
    """The body of `match`."""

    def opening(*conditions: Condition) -> str:
        terms = writer.terms(expression.of_conditions(conditions))
        return layout.indented(layout.statement("if", terms, ":", indent), indent)

    margin = " " * indent
    for step in steps:
        if isinstance(step, Leaf):
            if step.conditions:
                yield opening(*step.conditions)
            yield f"{margin}{'    ' * bool(step.conditions)}return {quoted(step.rule.id)}"
        else:
            yield opening(step.condition)
            yield from _lines(step.then, writer, indent + 4)
            if step.otherwise:
                yield f"{margin}else:"
                yield from _lines(step.otherwise, writer, indent + 4)
