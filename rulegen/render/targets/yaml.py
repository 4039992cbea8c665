"""`rules.yaml`, written so that YAML 1.1 and 1.2 readers see the same values."""

import re
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from rulegen.model import Categories, RuleSet
from rulegen.model.condition.addresses import is_subnet
from rulegen.model.documents import (
    alert_fields,
    condition_fields,
    feature_fields,
    schema_fields,
    verdict_fields,
)
from rulegen.model.evidence import bases
from rulegen.model.formats import RULES_FORMAT, with_checksum
from rulegen.model.values import number_text
from rulegen.render.environment import fill
from rulegen.render.wording import Wording, claim, quoted

_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9_./-]*")
_NOT_TEXT = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})


def render_yaml(ruleset: RuleSet) -> str:
    schema = ruleset.schema
    optional = {
        "missing_seen": schema.missing_seen,
        "logsource": schema.logsource,
        "date": schema.date,
        "alerts": ruleset.alerts and alert_fields(ruleset.alerts),
    }
    literal = _listing_subnet_text(ruleset)
    text = fill(
        "rules.yaml.j2",
        format=RULES_FORMAT,
        policy=ruleset,
        claim=claim(ruleset),
        wording=Wording(schema),
        settings=schema_fields(schema) | {k: v for k, v in optional.items() if v is not None},
        features={
            f.name: feature_fields(f) | ({"literal": True} if f.name in literal else {})
            for f in schema.features
        },
        verdicts={name: verdict_fields(info) for name, info in ruleset.verdict_info.items()},
        bases=bases(ruleset) if ruleset.tallies or ruleset.worst_captures else None,
        flow=flow,
        asdict=asdict,
        condition_fields=condition_fields,
        alert_fields=alert_fields,
    )
    return with_checksum(text)


def _listing_subnet_text(ruleset: RuleSet) -> set[str]:
    lists = (c for c in ruleset.conditions if isinstance(c, Categories))
    return {listed.feature for listed in lists if any(map(is_subnet, listed.values))}


def flow(value: Any) -> str:
    """A value on one line, in YAML's flow style."""
    match value:
        case bool():
            return "true" if value else "false"
        case str():
            is_plain = _PLAIN.fullmatch(value) and value.lower() not in _NOT_TEXT
            return value if is_plain else quoted(value)
        case float():
            # YAML 1.1 reads an exponent as a number only after a decimal point.
            return re.sub(r"^(-?\d+)e", r"\1.0e", number_text(value))
        case int():
            return str(value)
        case Mapping():
            return "{" + ", ".join(f"{flow(k)}: {flow(v)}" for k, v in value.items()) + "}"
        case frozenset():
            return flow(sorted(value))
        case _:
            return "[" + ", ".join(map(flow, value)) + "]"
