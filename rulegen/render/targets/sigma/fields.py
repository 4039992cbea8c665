"""Which log the rules are for, and what its fields are called."""

import re

from rulegen.errors import InputError
from rulegen.model import RuleSet
from rulegen.phrases import listed
from rulegen.render.options import ExportOptions
from rulegen.render.targets.sigma.schemas import SCHEMAS
from rulegen.render.targets.spelling import name_clash
from rulegen.render.wording import shown

_ANY_FLOWS = {"category": "network", "service": "connection"}
_ZEEK_COLUMNS = {"id.resp_p", "conn_state", "orig_bytes", "orig_pkts"}


class Fields:
    """It refuses a policy whose fields Sigma, or the SIEM's schema, cannot name."""

    def __init__(self, ruleset: RuleSet, options: ExportOptions) -> None:
        self._ruleset, self._options = ruleset, options
        self.siem = SCHEMAS[options.siem] if options.siem else None
        self.names = {
            feature.name: self.column(feature.name) for feature in ruleset.schema.features
        }
        self.logsource = self._logsource()
        used = [feature.name for feature in ruleset.used_features]
        used += ruleset.alert_columns if options.alerts else ()
        self.unmapped = [n for n in dict.fromkeys(used) if self.siem and n not in self.siem.fields]
        self._check(used)

    def column(self, name: str) -> str:
        """What the rules call a feature, or a column of `alerts`."""
        if self.siem:
            return self.siem.fields.get(name, name)
        feature = self._ruleset.schema.find(name)
        options = self._options
        return options.field_name(feature) if feature else options.field_map.get(name, name)

    @property
    def drops(self) -> str:
        """The options that keep training to the columns which the SIEM's schema has."""
        held = self.siem.fields if self.siem else self.names
        return " ".join(f"--drop {name}" for name in self.names if name not in held)

    def refusal(self, column: str, reason: str) -> str:
        rules = (r for r in self._ruleset.rules if column in r.by_feature)
        user = next((f"Rule {shown(rule.id)} tests" for rule in rules), "The policy uses")
        return f"{user} {shown(column)}, but {reason}"

    def _logsource(self) -> dict[str, str]:
        given = self._options.logsource
        if given is None and self.siem:
            return dict(self.siem.logsource)
        source = self._ruleset.schema.logsource if given is None else given
        if source is None:
            return _ANY_FLOWS
        if not (parts := re.fullmatch(r"([^/\s]+)/([^/\s]+)", source)):
            raise InputError(f"A logsource is PRODUCT/SERVICE, such as zeek/conn, not {source!r}.")
        # A SIEM's pipeline may go by the category.
        return {
            **(self.siem.logsource if self.siem else {}),
            "product": parts[1],
            "service": parts[2],
        }

    def _check(self, used: list[str]) -> None:
        advice = "Give it another name with --field-map."
        if clash := name_clash(self._ruleset, self._options, str):
            raise InputError(f"{clash} would be one field in Sigma. {advice}")
        for name in used:
            if "|" in self.column(name):
                reason = "Sigma reads what follows a | in a field's name as a modifier"
                raise InputError(self.refusal(name, f"{reason}. {advice}"))
        if self.siem is None or not self.unmapped:
            return
        if _ZEEK_COLUMNS.isdisjoint(self.names):
            raise InputError(
                f"--field-map {self._options.siem} is for Zeek's conn log, which has no"
                f" {listed(self.unmapped, shown)}. Write a field map of your own."
            )
        if not self.siem.keeps_others:
            first, *others = self.unmapped
            more = f", nor for {listed(others, shown)}" if others else ""
            reason = f"{self.siem.title} has no field for it{more}. Train again with {self.drops}."
            raise InputError(self.refusal(first, reason))
