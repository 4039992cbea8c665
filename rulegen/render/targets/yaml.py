"""`rules.yaml`, written so that YAML 1.1 and 1.2 readers see the same values."""

import re
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from rulegen.model import RuleSet
from rulegen.model.documents import condition_fields, feature_fields, schema_fields
from rulegen.model.formats import RULES_FORMAT
from rulegen.model.values import number_text
from rulegen.render.environment import fill
from rulegen.render.wording import claim, quoted

_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9_./-]*")
_NOT_TEXT = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})


def render_yaml(ruleset: RuleSet) -> str:
    tallies = {"training": ruleset.training, "held_out": ruleset.held_out}
    return fill(
        "rules.yaml.j2",
        format=RULES_FORMAT,
        policy=ruleset,
        claim=claim(ruleset),
        settings=schema_fields(ruleset.schema),
        tallies={name: tally for name, tally in tallies.items() if tally is not None},
        flow=flow,
        asdict=asdict,
        condition_fields=condition_fields,
        feature_fields=feature_fields,
    )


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
