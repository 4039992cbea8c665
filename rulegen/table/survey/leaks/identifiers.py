"""Row counters, ids, the names of sensors, and free text."""

import numpy as np

from rulegen.table.survey.leaks.addresses import FLOW_ID
from rulegen.table.survey.profile import Profile

_ROW_NAME = (
    "(flow|row|record|pkseq|community|connection|conn|sample|packet|serial)(id|uid|no|index)"
    "|(row|serial)(num|number)|id|uid|uuid|guid|index|idx|row|no|unnamed[0-9]+"
    "|indexlevel0|pcapcnt|framenumber|(tcp|udp)stream|编号|序号"
)
_POSSIBLE_ROW_NAME = (
    "rec|record|entry|line|serial|session|stream|conn|.*(counter|seq)|(?!.*port).*(no|num|number)"
)
"""`packet_num` numbers the packets in one table, and counts them in another."""
_ID_NAME = (
    ".*(session|sess|conn|connection|flow|stream|event|log|record|packet|frame|msg|message|request"
    "|query|trans|transaction|tx|txn|trace|seq)(id|uid)|.*ident(ifier|ification)?|[xt]id"
)
_CODE_NAME = (
    ".*(sig|signature|rule|policy|app|application|service|protocol|vlan|type|category|function"
    "|vendor|cipher|arbitration)id|(can|unit)id"
)
_SENSOR_NAME = (
    "(sensor|observer|dev|device|system|exporter)(name|id|hostname)|sensor|iniface|sysloghost"
    "|(pcap|capture|log|source)file(name|path)?"
)
_SETTING_NAME = "(sensor|exporter|account|interface|instance)id|tz|timezone|logver"
_FOLDER_NAME = "(sensor|site|host|capture|scenario|file|batch|run|part)(id|name)?"
_VARIABLE_NAME = "([a-z]|f|feat|feature|var|val|value|score)[0-9]*"

_MANY_VALUES = 100
_MORE_THAN_CODES = 1000
"""More distinct values than a log has codes, such as event types."""
_LONGEST_RUN = 4


def is_identifier(profile: Profile) -> bool:
    if profile.is_number and not profile.is_whole:
        return False
    mostly_distinct = profile.distinct > profile.present / 2
    if profile.is_named(_ROW_NAME):
        # Joined files count from 1 again, and a flow's id comes again with its five-tuple.
        return mostly_distinct or profile.distinct > _MANY_VALUES or profile.values_match(FLOW_ID)
    if profile.words[-1:] in (["id"], ["uid"], ["uuid"], ["guid"]) or profile.is_named(_ID_NAME):
        return mostly_distinct or profile.values_match(FLOW_ID) or _is_repeating_id(profile)
    if not profile.is_number:
        return False
    if profile.is_named(_POSSIBLE_ROW_NAME):
        return profile.counts_the_rows or _is_counter(profile)
    if not profile.may_be_judged_by_values:
        return False
    is_first = profile.header.numbered and profile.heading == profile.header.headings[0]
    return (is_first and (profile.counts_the_rows or _is_counter(profile))) or _is_unnamed_counter(
        profile
    )


def _is_repeating_id(profile: Profile) -> bool:
    """A session's id is on each of its rows, and a query's is 0 on the rows that have none."""
    if profile.is_named(_CODE_NAME):
        return False
    if profile.distinct > _MORE_THAN_CODES or (profile.is_number and _is_counter(profile)):
        return True
    if profile.distinct >= max(_MANY_VALUES, profile.present / 10):
        return True
    filled = profile.present - profile.level_rows.max()
    return bool(profile.distinct > max(filled / 2, _MANY_VALUES / 5))


def _is_unnamed_counter(profile: Profile) -> bool:
    if profile.distinct < max(_MANY_VALUES, profile.present / _LONGEST_RUN):
        return False
    low, high = np.quantile(profile.column.levels, (0.05, 0.95), method="nearest")
    if low < high - low:  # from near zero, which a toy table's x may be too
        is_long = profile.distinct >= _MORE_THAN_CODES
        return is_long and not profile.is_named(_VARIABLE_NAME) and _is_counter(profile)
    # A measurement that keeps within a narrow band so far from zero repeats its values.
    is_narrow = bool(low >= max(1e5, 4 * (high - low)))
    return _is_counter(profile) or (is_narrow and profile.distinct > 0.9 * profile.present)


def _is_counter(profile: Profile) -> bool:
    """Whether its values repeat less than any whole numbers would that were drawn by chance.

    Chance gives the fewest repeats when it is uniform: a row then shares its value with as many
    others as there are rows to each whole number in the range.
    """
    if profile.distinct < _MANY_VALUES / 2 or not np.isfinite(profile.column.levels).all():
        return False
    gaps, rows = np.diff(profile.column.levels), profile.level_rows
    gap = gaps[gaps <= 100 * np.median(gaps)].mean()  # without the leaps between captures
    by_chance = rows.mean() / (gap * profile.share)
    shortfall = by_chance - (rows * (rows - 1.0)).sum() / rows.sum()
    standard_error = np.sqrt(2 * by_chance / profile.present)
    return bool(shortfall > max(min(by_chance, 1) / 2, 5 * standard_error))


def names_the_sensor(profile: Profile) -> bool:
    if profile.heading.added and profile.is_named(_FOLDER_NAME):
        return True
    is_name = not profile.is_number and profile.is_named(_SENSOR_NAME)
    return profile.distinct > 1 and (is_name or profile.is_named(_SETTING_NAME))


def is_free_text(profile: Profile) -> bool:
    if profile.is_number or profile.distinct < _MANY_VALUES / 2:
        return False
    return profile.singletons > profile.rows / 2
