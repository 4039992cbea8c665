"""Columns that would let a tree memorise the capture, told by their values and their names.

Names are matched whole, with their words run together: `Src Port` and `src_port` are `srcport`.
So a count such as `ct_src_dport_ltm` or `dst_host_same_src_port_rate` matches nothing here.
"""

from collections.abc import Callable, Sequence

import numpy as np

from rulegen.table.header import Heading
from rulegen.table.survey.leaks.addresses import is_address, is_source_port, source_port_by_place
from rulegen.table.survey.leaks.clocks import is_clock_time
from rulegen.table.survey.leaks.identifiers import is_free_text, is_identifier, names_the_sensor
from rulegen.table.survey.leaks.second_labels import is_second_label, second_labels_by_place
from rulegen.table.survey.profile import Profile

_SOURCE_PORT = "it is a source port, which is random and dates the capture"
SECOND_LABEL = "it is a second label, which new traffic will not have"
FREE_TEXT = "it is free text or an id: most rows have a value of their own"

Leak = tuple[Callable[[Profile], bool], str]

PLAIN_LEAKS: tuple[Leak, ...] = (
    (is_address, "it is an address, which would memorise the capture's hosts"),
    (is_source_port, _SOURCE_PORT),
    (is_clock_time, "it is a clock time, which would memorise the capture"),
    (is_identifier, "it is a row counter or unique id"),
    (names_the_sensor, "it names the sensor or the file that a row came from"),
)
"""The leaks that show in a column's first rows, without the labels."""

LEAKS: tuple[Leak, ...] = (*PLAIN_LEAKS, (is_second_label, SECOND_LABEL), (is_free_text, FREE_TEXT))

_SHORTCUTS = {
    r"\b(([sd]|ip|src|dst|min|max)?ttls?|time to live|hop ?limit|hlim|[sd] ?hops)\b": (
        "a TTL tells the sender's system and its distance"
    ),
    r"^([sd]|src|dst)? ?win(dow)?$|\b(init( [fb]wd)?|tcp) ?win|\bwin(dow)? ?(size|bytes)": (
        "a TCP window tells the host's system and its settings"
    ),
    r"^(tcp )?(seq|sequence|ack) ?(raw|num|number|no)?$|^[sd]tcpb$|tcp ?base|^[sd]? ?ip ?id$": (
        "a sequence number is arbitrary, and follows the capture"
    ),
    r"^(time|hour( of day)?|day( of week)?|weekday|month)$": "it may date the capture",
}
"""By the words of a name, with a space between them."""

_ROWS_TO_SCREEN = 2000
_LEAST_ROWS_DECIDED = 5


def leak(profile: Profile, kinds: tuple[Leak, ...] = LEAKS) -> str | None:
    """Why the column must not be learnt from, if there is a reason."""
    return next((why for applies, why in kinds if profile.distinct and applies(profile)), None)


def leaks_by_place(profiles: Sequence[Profile], label: Heading | None) -> dict[Heading, str]:
    """Those that only the neighbouring columns show, where the names say nothing."""
    ports = dict.fromkeys(source_port_by_place(profiles), _SOURCE_PORT)
    return ports | dict.fromkeys(second_labels_by_place(profiles, label), SECOND_LABEL)


def shortcut(profile: Profile) -> str | None:
    """Why rules that lean on the column may not hold on another network, if there is a reason."""
    if profile.is_named("(tcp)?ack") and not profile.values_between(256, np.inf):
        return None  # a flag, or a count of flags
    return next((why for pattern, why in _SHORTCUTS.items() if profile.words_have(pattern)), None)


def decides_alone(profile: Profile) -> bool:
    """Whether a few of the column's values, or ranges of them, tell nearly every row's class."""
    sample_step = profile.rows // _ROWS_TO_SCREEN + 1
    # The sample, with room for chance, settles it cheaply for nearly every column.
    if not _decides(profile, sample_step, tolerance=0.2, least_rows=0):
        return False
    least_rows = min(_LEAST_ROWS_DECIDED, profile.rows // 4)
    return _decides(profile, 1, tolerance=0.01, least_rows=least_rows)


def _decides(profile: Profile, step: int, tolerance: float, least_rows: int) -> bool:
    """With fewer than `least_rows` outside the largest class, a clean split may be chance."""
    ranks, labels, rows = profile.against_labels(step)
    order = np.lexsort((rows, ranks))
    commonest = order[np.append(np.diff(ranks[order]) > 0, True)]
    class_sizes = np.bincount(labels, rows)
    minority = rows.sum() - class_sizes.max()
    if minority < least_rows or rows.sum() - rows[commonest].sum() > tolerance * minority:
        return False
    if profile.is_number:
        return bool(np.count_nonzero(np.diff(labels[commonest])) <= len(class_sizes))
    return len(commonest) <= profile.rows / 2
