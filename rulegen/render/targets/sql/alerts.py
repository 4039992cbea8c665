"""What the query for alerts needs beyond the rules: thresholds, the time and the keys."""

from typing import Any

from rulegen.findings.columns import ALERT_COLUMNS, output_names
from rulegen.render.targets.sql.conditions import among
from rulegen.render.targets.sql.dialects import Dialect
from rulegen.render.targets.sql.writer import Writer


def alert_context(writer: Writer, dialect: Dialect) -> dict[str, Any]:
    policy, columns = writer.policy, writer.table_columns
    thresholds = {rule.id: policy.threshold(rule) for rule in policy.alerting}
    counted = dict.fromkeys(each.distinct for each in thresholds.values() if each.distinct)
    keys = {name: columns.column(name, "key") for name in policy.alert_columns}
    time = columns.column(policy.required_alerts().time, "time")

    def for_rules(ids: list[str], value: str) -> str:
        return f"WHEN {among('rule', list(map(dialect.string, ids)))} THEN {value}"

    def key(name: str) -> str:
        """It is empty in the alerts of a rule that does not go by it."""
        ids, value = (
            [rule for rule, each in thresholds.items() if name in each.by],
            keys[name].local,
        )
        if len(ids) == len(thresholds):
            return value
        return f"CASE {for_rules(ids, value)} END"

    headings = output_names([keys[name].name for name in policy.alert_keys], ALERT_COLUMNS)
    return {
        "thresholds": [(rule, thresholds[rule.id]) for rule in policy.alerting],
        "columns": list(dict.fromkeys([*writer.columns, time, *keys.values()])),
        "time": time,
        "matches": [
            ([f"rule = {dialect.string(rule.id)}", *writer.tests(rule)], "TRUE")
            for rule in policy.alerting
        ],
        "keys": [
            (key(name), dialect.name(headings[keys[name].name])) for name in policy.alert_keys
        ],
        "counted": [
            for_rules(
                [rule for rule, each in thresholds.items() if each.distinct == name],
                keys[name].local,
            )
            for name in counted
        ],
    }
