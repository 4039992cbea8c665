"""What `rulegen explain` prints."""

from collections.abc import Iterator

from rulegen.findings.explanation import Explanation, Explanations, Test
from rulegen.model import Condition, Rule
from rulegen.model.times import time_text
from rulegen.render.terminal.layout import aligned, paragraphs
from rulegen.render.wording import Wording, printable, shown


def render_explanations(found: Explanations) -> str:
    return paragraphs(*(_row(found, row) for row in found.rows))


def _row(found: Explanations, row: Explanation) -> Iterator[str]:
    policy = found.policy
    kept = "".join(f", {shown(name)} = {shown(text)}" for name, text in row.kept.items())
    yield f"{printable(row.file)}:{row.line}{kept}: {shown(row.verdict)}"
    if row.excluded:
        yield "  The policy is not for this row, so no rule applies:"
        yield _table(found, row, policy.schema.where)
    elif row.rule is None:
        yield "  No rule matches."
    else:
        yield f"  {'Override' if row.rule.override else 'Rule'} {_named(row.rule)} matches:"
        yield _table(found, row, row.rule.conditions)
        if row.rule.note:
            yield f"  Note: {printable(row.rule.note)}"
        if policy.alerts and row.verdict != policy.default:
            threshold = Wording(policy.schema).threshold(policy.threshold(row.rule))
            yield f"  An alert takes {threshold}."
    if rule := row.instead_of:
        yield f"  Otherwise it would be {shown(rule.verdict)}, by rule {_named(rule)}:"
        yield _table(found, row, rule.conditions)
    if rule := row.nearest:
        yield f"  The nearest rule is {_named(rule)}, for {shown(rule.verdict)}:"
        yield _table(found, row, rule.conditions)


def _named(rule: Rule) -> str:
    return printable(f"{rule.id} ({rule.name})" if rule.name else rule.id)


def _table(found: Explanations, row: Explanation, conditions: tuple[Condition, ...]) -> str:
    lines = [
        ["yes" if test.holds else "NO", found.worded(test.condition), _value(found, test)]
        for test in row.tests(conditions)
    ]
    table = aligned([""] * 3, lines or [["yes", "anything", ""]])
    return "\n".join(f"    {line}" for line in table.split("\n")[1:])


def _value(found: Explanations, test: Test) -> str:
    is_time = found.policy.schema.by_name[test.condition.feature].type == "time"
    value = (
        time_text(test.value) if is_time and isinstance(test.value, float) else shown(test.value)
    )
    if test.missed_by is None:
        return f"is {value}"
    if not test.missed_by:
        return f"is {value}, exactly on the bound"
    # Subtracting leaves noise in the last digits.
    return f"is {value}, off by {test.missed_by:,.12g}{' seconds' * is_time}"
