"""A wide range of ports says where an attack went in one capture, not what it looks like."""

import re

import numpy as np

from rulegen.model import Condition, Feature, Numbers, Rule, Schema
from rulegen.model.labels import name_words

_PORT_NAME = re.compile(
    r"(^| )(\w*(port|端口)|d?pt|dp|(resp|orig|dst|dest|src) p)( (num|number|no|dst|dest|src))?$"
)
_NO_PORT = re.compile(r"\b(count|cnt|n|num|unique|distinct|same|diff|per|ct) |(re|ex|im|sup)port$")
_PORTS = Numbers(np.arange(65_536.0))
_WIDE = 100


def wide_port_range(rule: Rule, schema: Schema) -> Condition | None:
    """The condition of a learned rule, if any, that lets in a hundred ports or more."""
    if rule.override or rule.verdict == (schema.benign or schema.default):
        return None
    on_ports = (c for c in rule.conditions if is_port(schema.by_name[c.feature]))
    return next((c for c in on_ports if _WIDE <= _PORTS.where(c).sum() < 65_535), None)


def is_port(feature: Feature) -> bool:
    if not feature.whole or feature.type != "number":
        return False
    name = " ".join(name_words(feature.name))
    return bool(_PORT_NAME.search(name)) and not _NO_PORT.search(name)
