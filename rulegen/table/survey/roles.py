"""The part that each column plays, and what a user should be told of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import filterfalse

from rulegen.errors import InputError
from rulegen.findings.inspection import ColumnDescription, Role
from rulegen.model import Notice
from rulegen.model.values import DECIMAL_PATTERN
from rulegen.table import limits
from rulegen.table.formats.layout import is_number
from rulegen.table.header import Header, Heading
from rulegen.table.options import ColumnOptions
from rulegen.table.survey import leaks
from rulegen.table.survey.columns import TypedColumn
from rulegen.table.survey.profile import Profile
from rulegen.table.survey.second_labels import is_second_label

LAST_COLUMN = "it is the last column, and none is named like a label"
_DROPPED = "it was named with --drop"
_EMPTY = "it has no values"
_TOO_VARIED = f"it has more than {limits.CATEGORIES:,} categories"
_CLASHES = (
    ("--keep", "--drop"),
    *(
        ("--label", other)
        for other in ("--drop", "--weight", "--split-by", "--split-time", "--time", "--by")
    ),
)


@dataclass(frozen=True)
class Label:
    heading: Heading
    reason: str


class Roles:
    def __init__(
        self,
        header: Header,
        label: Label | None,
        options: ColumnOptions,
        file_lacking: Callable[[str], str | None],
    ) -> None:
        self._file_lacking = file_lacking
        self._kept = header.keys_of(options.keep)
        self._categorical = header.keys_of(options.categorical) | header.categorical
        self._given: dict[str, tuple[Role, str | None]] = {
            **dict.fromkeys(header.keys_of(options.drop), ("left out", _DROPPED)),
            **dict.fromkeys(header.keys_of([options.weight]) - self._kept, ("weight", None)),
            **dict.fromkeys(header.keys_of([options.split_by]) - self._kept, ("group", None)),
            **dict.fromkeys(
                header.keys_of([options.split_time, options.time]) - self._kept, ("time", None)
            ),
        }
        if label is not None:
            self._given[label.heading.key] = "label", label.reason

    def is_named(self, heading: Heading) -> bool:
        return heading.key in self._given or heading.key in self._kept

    def describe(self, profile: Profile, column: TypedColumn) -> ColumnDescription:
        heading = profile.heading
        role, reason = self._given.get(heading.key) or self._decide(profile, column)
        if role != "left out":
            column.check(heading.name)
        is_counted = reason != _DROPPED and not column.overflowed
        return ColumnDescription(
            heading.name,
            column.feature(heading).type if profile.distinct else None,
            role,
            reason,
            missing=profile.missing / max(profile.rows, 1) if is_counted else None,
            distinct=profile.distinct if is_counted else None,
            shortcut=self._shortcut(profile) if role == "feature" else None,
        )

    def _shortcut(self, profile: Profile) -> str | None:
        brought_back = leaks.leak(profile) if profile.heading.key in self._kept else None
        return brought_back or leaks.shortcut(profile)

    def _decide(self, profile: Profile, column: TypedColumn) -> tuple[Role, str | None]:
        if profile.heading.key not in self._categorical:
            _check_common_word(profile)
        reason = None if profile.heading.key in self._kept else self._objection(profile, column)
        return ("left out", reason) if reason else ("feature", None)

    def _objection(self, profile: Profile, column: TypedColumn) -> str | None:
        heading = profile.heading
        if not profile.distinct and not column.stray:
            return _EMPTY
        if heading.hidden and heading.spelling.strip():
            return "a later column has the same name, and a script sees only that one"
        if heading.hidden:
            return "it has no name, like a row counter"
        if reason := leaks.leak(profile):
            return reason
        if path := self._file_lacking(heading.key):
            return f"{path} lacks it, so it would tell the files apart"
        return _TOO_VARIED if column.overflowed else None


def _check_common_word(profile: Profile) -> None:
    """A word such as `none` may fill too many rows to be stray, yet the column is of numbers."""
    if not profile.values_match(DECIMAL_PATTERN) or profile.heading.hidden:
        return
    if leaks.leak(profile, leaks.PLAIN_LEAKS) or is_second_label(profile):
        return
    if word := next(filterfalse(is_number, profile.column.levels), None):
        raise InputError(
            f"{word!r:.60} is not a number, though nearly all the other values are. If it means "
            "missing, leave those cells empty. If the column holds categories, name it with "
            "--categorical.",
            column=profile.heading.name,
        )


def check_options(header: Header, options: ColumnOptions, path: str | None) -> None:
    """Each column that the options name is there, and is not given two parts that clash."""
    named = {
        "--label": [options.label],
        "--drop": options.drop,
        "--keep": options.keep,
        "--categorical": options.categorical,
        "--weight": [options.weight],
        "--split-by": [options.split_by],
        "--split-time": [options.split_time],
        "--time": [options.time],
        "--by": options.by,
    }
    for option, names in named.items():
        for name in filter(None, names):
            header.require(name, f"for {option}", path)
    for first, second in _CLASHES:
        for name in filter(None, named[first]):
            if header.keys_of([name]) & header.keys_of(named[second]):
                raise InputError(f"It is named with both {first} and {second}.", column=name)


def notices(
    description: ColumnDescription, profile: Profile, column: TypedColumn
) -> Iterator[Notice]:
    name, role, reason = description.name, description.role, description.reason
    if reason == LAST_COLUMN:
        message = f"Took {name!r} as the label: {reason}. Name another with --label."
        yield Notice("label-guessed", message, name)
    if role == "left out" and reason != _DROPPED:
        way_back = "" if reason in (_EMPTY, _TOO_VARIED) else " --keep brings it back."
        yield Notice("left-out", f"Left out {name!r}: {reason}.{way_back}", name)
    if role != "feature":
        return
    if column.mostly_numbers:
        message = f"Read {name!r} as categories: most of its cells are numbers, but many are not."
        yield Notice("mixed-column", message, name)
    if profile.may_be_in_thousands():
        message = (
            f"Read the points in {name!r} as decimal points, though they may mark thousands. "
            "If 1.234 there means 1234, save the numbers without them."
        )
        yield Notice("thousands", message, name)
    if profile.labels and len(profile.labels.levels) > 1 and leaks.decides_alone(profile):
        message = (
            f"{name!r} alone decides the label. It is kept; if it would not be known when a flow "
            "is judged, leave it out with --drop."
        )
        yield Notice("decides-alone", message, name)
