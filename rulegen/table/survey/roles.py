"""The part that each column plays, and what a user should be told of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse, product

from rulegen.errors import InputError
from rulegen.findings.inspection import ColumnDescription, Role
from rulegen.model import Feature, Notice
from rulegen.model.values import DECIMAL_PATTERN
from rulegen.table import limits
from rulegen.table.formats.delimited.layout import is_number
from rulegen.table.header import Header
from rulegen.table.options import NOT_FOR_THE_LABEL, ColumnOptions
from rulegen.table.survey import leaks
from rulegen.table.survey.columns import TypedColumn
from rulegen.table.survey.label_column import LAST_COLUMN, Label
from rulegen.table.survey.leaks.files import file_difference
from rulegen.table.survey.profile import Profile
from rulegen.table.survey.scan import Scan

_DROPPED = "it was named with --drop"
_NOT_CHOSEN = "it was not named with --only"
_EMPTY = "it has no values"
_TOO_VARIED = f"it has more than {limits.CATEGORIES:,} categories"
_NAMING_COLUMNS = ("--label", "--keep", "--categorical", *NOT_FOR_THE_LABEL)
_CLASHES = (("--keep", "--drop"), ("--only", "--drop"), *product(["--label"], NOT_FOR_THE_LABEL))


@dataclass(frozen=True)
class SurveyedColumn:
    description: ColumnDescription
    profile: Profile
    typed: TypedColumn

    @property
    def feature(self) -> Feature:
        return self.typed.feature(self.profile.heading)


def described(
    scan: Scan, label: Label | None, columns: Sequence[tuple[Profile, TypedColumn]]
) -> tuple[SurveyedColumn, ...]:
    """One error names every column that cannot be used as it is."""
    roles = _Roles(scan, label, [profile for profile, _ in columns])
    found, errors = [], []
    for profile, column in columns:
        # A key that only other kinds of event have is no column of this table.
        if profile.distinct or column.stray or not scan.header.sparse or roles.is_named(profile):
            try:
                found.append(SurveyedColumn(roles.describe(profile, column), profile, column))
            except InputError as error:
                errors.append(error)
    if errors:
        first = errors[0]
        problem = "\n".join([first.problem, *map(str, errors[1:])])
        raise InputError(problem, path=first.path, line=first.line, column=first.column)
    return tuple(found)


class _Roles:
    def __init__(self, scan: Scan, label: Label | None, profiles: Sequence[Profile]) -> None:
        self._scan, options, keys_of = scan, scan.options, scan.header.keys_of
        self._profiles = profiles
        self._by_place = leaks.leaks_by_place(profiles, label and label.heading)
        self._kept = kept = keys_of([*options.keep, *options.only])
        self._categorical = keys_of(options.categorical) | scan.header.categorical
        self._given: dict[str, tuple[Role, str | None]] = {
            **dict.fromkeys(keys_of([scan.header.weights]) - kept, ("weight", None)),
            **dict.fromkeys(keys_of(options.drop), ("left out", _DROPPED)),
            **dict.fromkeys(keys_of([options.weight]) - kept, ("weight", None)),
            **dict.fromkeys(keys_of([options.split_by]) - kept, ("group", None)),
            **dict.fromkeys(keys_of([options.split_time, options.time]) - kept, ("time", None)),
        }
        if label is not None:
            self._given[label.heading.key] = "label", label.reason

    def is_named(self, profile: Profile) -> bool:
        return profile.heading.key in self._given or profile.heading.key in self._kept

    def describe(self, profile: Profile, column: TypedColumn) -> ColumnDescription:
        heading, shortcut = profile.heading, None
        role: Role
        if heading.key in self._given:
            role, reason = self._given[heading.key]
            if role == "label" and not profile.distinct:
                role, reason = "left out", _EMPTY
        elif self._scan.options.only and heading.key not in self._kept:
            role, reason = "left out", _NOT_CHOSEN
        elif (reason := self._objection(profile, column)) and heading.key not in self._kept:
            role = "left out"
        else:
            risk = None if heading.hidden or reason == _EMPTY else reason
            role, reason, shortcut = "feature", None, risk or leaks.shortcut(profile)
            self._check_points(profile)
        if role != "left out" and not (role == "time" and column.overflowed):
            column.check(heading.name)
        is_counted = reason != _DROPPED and not column.overflowed
        return ColumnDescription(
            heading.name,
            column.feature(heading).type if profile.distinct else None,
            role,
            reason,
            missing=profile.missing_share if is_counted else None,
            distinct=profile.distinct if is_counted else None,
            shortcut=shortcut,
        )

    def _check_points(self, profile: Profile) -> None:
        """Another column's decimal points settle it, since one file has one convention."""
        scan, key = self._scan, profile.heading.key
        if key in scan.header.keys_of(scan.options.keep) or not profile.may_be_in_thousands:
            return
        is_settled = not scan.numbers.decimal_comma and any(p.has_decimals for p in self._profiles)
        if not is_settled and (error := scan.point_in_doubt(key)):
            raise error

    def _objection(self, profile: Profile, column: TypedColumn) -> str | None:
        heading, scan = profile.heading, self._scan
        if not profile.distinct and not column.stray:
            return _EMPTY
        if heading.hidden and heading.spelling.strip():
            return "a later column has the same name, and a script sees only that one"
        if heading.hidden:
            return "it has no name, like a row counter"
        reason = leaks.leak(profile) or self._by_place.get(heading)
        if reason not in (None, leaks.FREE_TEXT):
            return reason
        path = scan.lacking(heading.key)
        difference = file_difference(profile, column, scan.file_sizes)
        if difference := f"{path} lacks it" if path else difference:
            return f"{difference}, so it would tell the files apart"
        if heading.key not in self._categorical:
            _check_common_word(profile)
        return reason or (_TOO_VARIED if column.overflowed else None)


def _check_common_word(profile: Profile) -> None:
    """A word such as `none` may fill too many rows to be stray, yet the column is of numbers."""
    if not profile.is_mostly(DECIMAL_PATTERN):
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
    for option in _NAMING_COLUMNS:
        for name in options.named(option):
            header.require(name, f"for {option}", path)
    for first, second in _CLASHES:
        for name in options.named(first):
            if header.keys_of([name]) & header.keys_of(options.named(second)):
                raise InputError(f"It is named with both {first} and {second}.", column=name)


def notices(column: SurveyedColumn) -> Iterator[Notice]:
    description, profile = column.description, column.profile
    name, role, reason = description.name, description.role, description.reason
    if reason == LAST_COLUMN:
        message = f"Took {name!r} as the label: {reason}. Name another with --label."
        yield Notice("label-guessed", message, name)
    if role == "left out" and reason not in (_DROPPED, _NOT_CHOSEN):
        way_back = "" if reason in (_EMPTY, _TOO_VARIED) else " --keep brings it back."
        yield Notice("left-out", f"Left out {name!r}: {reason}.{way_back}", name)
    if role != "feature":
        return
    if column.typed.mostly_numbers:
        message = f"Read {name!r} as categories: most of its cells are numbers, but many are not."
        yield Notice("mixed-column", message, name)
    if profile.labels and len(profile.labels.levels) > 1 and leaks.decides_alone(profile):
        message = (
            f"{name!r} alone decides the label. It is kept; if it would not be known when a flow "
            "is judged, leave it out with --drop."
        )
        yield Notice("decides-alone", message, name)
