"""Where one of pySigma's backends will not give what a rule says."""

import re
from collections.abc import Iterator

from rulegen.render.targets.sigma.detection import Detection
from rulegen.render.targets.sigma.schemas import SiemSchema
from rulegen.render.wording import shown

_SAFE_FIELD = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def caveats(detection: Detection, siem: SiemSchema | None) -> Iterator[str]:
    """Sentences that name the backend. With a SIEM's schema, only its own backend matters."""
    tests = [(*key.partition("|")[::2], value) for key, value in detection.tests]
    if detection.long_lists:
        yield (
            "pySigma's splunk_spl2 backend misreads a filter with a long list of subnets or"
            " suffixes, and its Kusto backend one with a long list of numbers."
        )
    fields = dict.fromkeys(field for field, _, _ in tests)
    if siem is None or siem.backend == "kusto":
        for field in (field for field in fields if not _SAFE_FIELD.fullmatch(field)):
            name = shown(field)
            yield f"pySigma's Kusto backend misreads the field name {name}; use --field-map."
        if any(isinstance(value, bool) for _, _, value in tests):
            yield "pySigma's Kusto backend cannot test for true or false."
    if siem is not None:
        for column, doubt in siem.doubts.items():
            if siem.fields[column] in fields:
                yield f"{doubt} Correct that in your parser, or train with --drop {column}."
        return
    if any(modifiers.endswith("cased") for _, modifiers, _ in tests):
        yield (
            "Letter case matters, and pySigma's Splunk, Kusto and Elasticsearch backends may refuse"
            " or ignore the modifier that says so."
        )
    if any(modifiers == "cidr" for _, modifiers, _ in tests):
        yield (
            "pySigma's SQLite backend compares subnets as text, and its Kusto backend has no"
            " answer for an IPv6 address."
        )
