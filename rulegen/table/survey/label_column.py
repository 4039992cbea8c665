"""Which column is the label, where no option names it."""

from typing import NamedTuple

from rulegen.errors import InputError
from rulegen.model.labels import BENIGN_WORDS, mentions_benign, says_benign
from rulegen.table import limits
from rulegen.table.header import Header, Heading
from rulegen.table.labelling.given import given_label
from rulegen.table.labelling.names import named_label, possible_labels, unassigned
from rulegen.table.options import ColumnOptions
from rulegen.table.survey import leaks
from rulegen.table.survey.scan import Scan

LAST_COLUMN = "it is the last column, and none is named like a label"
_GIVEN = "it was given with CLASS=PATH or --labels"
_TEXT_NAME = "info|msg|message|description|comments?|notes?|payload|url|uri|useragent"
_SENSOR_NAME = "history|service|(conn)?state|(inner)?vlan|tunnelparents|.*(proto|local).*"
_CLASS_WORDS = (
    "type|kind|cat|class|group|family|code|level|grade|quality|result|status|severity|priority"
    "|risk|rating|stage|cluster|diagnosis|^y$|^[0-9]+$"
)
_COUNT_WORDS = "(?<!ac)count|cnt|^(tot|num)|bytes|octets|pkts|packets|flows|ports$"
_FEW_CODES = 5
_FEW_CLASSES = 30


class Label(NamedTuple):
    heading: Heading
    reason: str


def header_label(options: ColumnOptions, header: Header) -> Label | None:
    """As far as the header alone can say."""
    if given := given_label(header):
        return Label(given, _GIVEN)
    if heading := header.find(options.label):
        return Label(heading, "it was named with --label")
    heading = named_label(unassigned(header, options))
    return Label(heading, "its name says so") if heading else None


def choose_label(scan: Scan) -> Label | None:
    label = header_label(scan.options, scan.header) or _by_values(scan)
    if label is None:
        return None
    if path := scan.lacking(label.heading.key):
        raise InputError(
            f"The file lacks the label column {label.heading.name!r}. If all its rows are of one "
            f"class, give that, as in benign={path}.",
            path=path,
        )
    is_classed = all(capture.label for capture in scan.reading.labelling.captures)
    if label.reason == _GIVEN and label.heading.hidden and not is_classed:
        _check_unlabelled(scan, Header(tuple(h for h in scan.header if h != label.heading)))
    return label


def _check_unlabelled(scan: Scan, header: Header) -> None:
    """`--labels` found no label column. Were there one, it would be learnt from."""
    if scan.options.label:
        header.require(scan.options.label, "for --label", scan.path)
    free = unassigned(header, scan.options)
    own = [heading for heading in free if not heading.added]
    for heading in (*possible_labels(free), *own[-1:], *free.headings[-1:]):
        texts = scan.texts(heading)[: limits.CLASSES] if scan.has(heading.key) else ()
        is_kept = heading.key in header.keys_of(scan.options.keep)
        if not is_kept and any(says_benign(text, BENIGN_WORDS) for text in texts):
            problem = "It looks like a label. Name it with --label, or else --keep or --drop it."
            raise InputError(problem, path=scan.path, column=heading.name)


def _by_values(scan: Scan) -> Label | None:
    free = unassigned(scan.header, scan.options)
    for heading in possible_labels(free):
        texts = scan.texts(heading)
        if len(texts) > 1 and any(says_benign(text) or mentions_benign(text) for text in texts):
            return Label(heading, "its name and its values say so")
    present = [h for h in free if scan.has(h.key) or not scan.header.sparse]
    own = [heading for heading in present if not heading.added]
    last = next((h for h in (*own[-1:], *present[-1:]) if _may_be_label(scan, h)), None)
    return Label(last, LAST_COLUMN) if last else None


def _may_be_label(scan: Scan, heading: Heading) -> bool:
    """The last column of an unlabelled table is a measurement, free text or a constant."""
    if not scan.has(heading.key):
        return False
    profile = scan.profile(heading)
    most = min(limits.CLASSES, max(_FEW_CLASSES, profile.present / 2))
    if not 1 < profile.distinct <= most or profile.missing_share > 0.9 or leaks.leak(profile):
        return False
    if not profile.is_number and any(map(says_benign, profile.column.levels)):
        return True
    if scan.header.logsource and profile.is_named(_SENSOR_NAME):
        return False
    if not profile.is_number:
        is_text = profile.singletons > max(_FEW_CLASSES / 2, profile.distinct / 2)
        return not (is_text or profile.is_named(_TEXT_NAME))
    if profile.column.levels.tolist() == [0, 1]:
        return not profile.name_has(_COUNT_WORDS)
    if not profile.is_whole or profile.is_named_as_measure:
        return False
    if profile.distinct > 2 and not (scan.header.numbered or profile.name_has(_CLASS_WORDS)):
        is_plural = profile.name_has("[^eisu]s$|tries$")
        return profile.is_consecutive and profile.distinct <= _FEW_CODES and not is_plural
    # Codes are few or in a row, and each is a class of several rows; counts have a thin tail.
    is_run = profile.is_consecutive or profile.distinct <= 2 * _FEW_CODES
    return is_run and profile.singletons <= max(2, profile.distinct / 4)
