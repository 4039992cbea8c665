"""Columns that tell the files apart by how each was written, and not by its traffic."""

from collections.abc import Mapping

from rulegen.table.survey.columns import CellCounts, TypedColumn
from rulegen.table.survey.profile import Profile

_A_FLOW_MAY_LACK = "dur|(?<!ip)(?<!missed)bytes|port|service"
_OF_THE_LINK = "vlan|mpls"
_STRAY_ROWS, _ODD_ROWS = 0.01, 0.001
_LEAST_EMPTY_ROWS = 10


def file_difference(profile: Profile, column: TypedColumn, sizes: Mapping[str, int]) -> str | None:
    """How the files differ in this column, if they do. `sizes` has the rows of each."""
    filled = {
        path: own
        for path, own in sorted(column.by_file.items())
        if own.cells > sizes[path] * _STRAY_ROWS
    }
    if len(sizes) < 2 or not filled or column.overflowed:
        return None
    empty = sorted(sizes.keys() - filled.keys())
    if empty and _is_sensor_setting(profile, column, sizes, filled):
        return f"{empty[0]} leaves it empty"
    files = sorted(column.by_file.items())
    if found := _two_kinds({path: (own.numbers, own.words) for path, own in files}):
        return "{} has it as numbers and {} as words".format(*found)
    cases = {path: (own.with_upper, own.with_lower) for path, own in files}
    if (found := _two_kinds(cases)) and _has_twins_in_case(profile):
        return "{} has it in upper case and {} in lower case".format(*found)
    return None


def _is_sensor_setting(
    profile: Profile,
    column: TypedColumn,
    sizes: Mapping[str, int],
    filled: Mapping[str, CellCounts],
) -> bool:
    """A sensor writes such a field for every flow or for none.

    What depends on the flow, as a duration does, is missing here and there in other files too.
    """
    rows, total = sum(sizes[path] for path in filled), sum(sizes.values())
    missing_share = 1 - sum(own.cells for own in filled.values()) / rows
    if total - rows < min(_LEAST_EMPTY_ROWS, total / 20):
        return False
    if profile.name_has(_OF_THE_LINK):
        return True
    if column.booleans:
        return missing_share < 1 / 2
    return missing_share <= _ODD_ROWS and not profile.name_has(_A_FLOW_MAY_LACK)


def _two_kinds(counts: Mapping[str, tuple[int, int]]) -> tuple[str, str] | None:
    """A file with cells of the first kind and one with the second, if no file has both."""
    first, second = ([path for path, own in counts.items() if own[kind]] for kind in (0, 1))
    return (first[0], second[0]) if first and second and set(first).isdisjoint(second) else None


def _has_twins_in_case(profile: Profile) -> bool:
    levels = profile.column.levels
    return not profile.is_number and len(set(map(str.casefold, levels))) < len(levels)
