"""A policy's alerts, as `train` and `evaluate` print them."""

from collections.abc import Iterator
from textwrap import indent

from rulegen.findings.alerts import AlertFigures
from rulegen.model import RuleSet
from rulegen.render import sentences
from rulegen.render.terminal.layout import aligned

_MOST_LINES = 10


def alert_lines(found: AlertFigures, rules: RuleSet, rows: str) -> Iterator[str]:
    yield sentences.alerts(found, rows)
    if coverage := sentences.coverage(found, name_hosts=True):
        yield coverage
    if lines := found.lines[:_MOST_LINES]:
        names = {rule.id: sentences.rule_name(rule, rules.schema) for rule in rules.alerting}
        cells = (
            (
                *(names[line.rule], sentences.alert_key(line)),
                *(f"{line.alerts:,}", f"{line.hits:,}", sentences.moment(line.first)),
            )
            for line in lines
        )
        yield indent(aligned(("rule", "for", ">alerts", ">hits", "first"), cells), "  ")
        if rest := found.total.alerts - sum(line.alerts for line in lines):
            yield f"  ... and {rest:,} more, which `rulegen alerts` lists."
