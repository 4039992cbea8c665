"""What an export may be asked for, beyond its format."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rulegen.model import Feature

SIEMS = ("ecs_zeek_beats", "splunk_cim", "sentinel_asim")
"""The field maps that are chosen by name."""


@dataclass(frozen=True)
class ExportOptions:
    dialect: str | None = None
    """None is the portable SQL that SQLite, DuckDB and PostgreSQL all run."""
    table: str = "flows"
    view: str | None = None
    predicates: bool = False
    """Each rule as an expression of its own, in place of the whole policy."""
    typed: bool = False
    """The table's columns have their types, so no text needs reading."""
    nested: bool | None = None
    """A dotted name is a field of a struct or JSON column. None leaves it to the dialect."""
    alerts: bool = False
    """Count hits into alerts, in place of giving each row a verdict."""
    logsource: str | None = None
    """Sigma's PRODUCT/SERVICE, in place of the one that training read."""
    siem: str | None = None
    """For Sigma: the name of a SIEM's schema, in place of `field_map`."""
    raw_names: bool = False
    field_map: Mapping[str, str] = field(default_factory=dict)
    """The name to use where the export runs, by feature name."""

    def field_name(self, feature: Feature) -> str:
        """What the export calls a feature."""
        own_name = (self.raw_names and feature.source) or feature.name
        return self.field_map.get(feature.name, own_name)
