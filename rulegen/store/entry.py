"""One value of a YAML or JSON document, which checks its own type and knows its line."""

from __future__ import annotations

import gc
import json
import math
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

import yaml

from rulegen.errors import InputError, suggestion
from rulegen.model.times import parse_date
from rulegen.model.values import number_text, parse_number
from rulegen.progress import log

Choice = TypeVar("Choice", bound=str)

_YAML_NULLS = ("null", "Null", "NULL", "~")
_OTHER_SPELLINGS = {"lte": "le", "gte": "ge"}  # the nearest keys, lt and gt, mean something else
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class _Untagged(yaml.CBaseLoader):
    """Working out tags, which nothing here reads, would take a third of the time."""

    def resolve(self, kind: object, value: object, implicit: object) -> str:
        return ""


@contextmanager
def without_collecting() -> Iterator[None]:
    """A long file makes many objects and no garbage, which Python would search again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Entry:
    """YAML scalars are typed by the key that they belong to, not by how they look.

    So `no` and `080` are text in a list of categories, and `1e-06` is a number as a bound.
    """

    def __init__(self, raw: Any, name: str, path: Path) -> None:
        self._raw, self.name, self._path = raw, name, path

    @classmethod
    def of_yaml(cls, path: Path) -> Entry:
        try:
            root = yaml.compose(text := read_text(path), Loader=_Untagged)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else None
            problem = f"This is not valid YAML: {error.problem}. Check indentation and quotes."
            # As Python writes it, a tab or a no-break space can be seen.
            if line and (found := "".join(text.split("\n")[line - 1 : line])):
                problem += f" The line is {found[:100]!r}."
            raise InputError(problem, path=path, line=line) from error
        except yaml.reader.ReaderError as error:
            raise InputError(f"This is not valid YAML: {error.reason}.", path=path) from error
        return cls(root, "The file", path)

    @classmethod
    def of_json(cls, path: Path) -> Entry:
        try:
            return cls(json.loads(read_text(path)), "The file", path)
        except json.JSONDecodeError as error:
            problem = f"This is not valid JSON: {error.msg}."
            raise InputError(problem, path=path, line=error.lineno) from error

    def fail(self, problem: str) -> NoReturn:
        raise self._error(problem)

    def warn(self, problem: str) -> None:
        log.warning("%s", self._error(problem))

    def _error(self, problem: str) -> InputError:
        line = self._raw.start_mark.line + 1 if isinstance(self._raw, yaml.Node) else None
        return InputError(problem, path=self._path, line=line)

    def text(self) -> str:
        value = self._raw.value if isinstance(self._raw, yaml.ScalarNode) else self._raw
        if not isinstance(value, str) or self._unquoted() == "":
            self._fail_as("text")
        if self._unquoted() in _YAML_NULLS:
            self._fail_as("text (in quotes, if this word is meant)")
        return value

    def choice(self, allowed: Collection[Choice]) -> Choice:
        if self.text() not in allowed:
            self._fail_as(f"one of {', '.join(allowed)}")
        return cast(Choice, self.text())

    def number(self, or_else: str = "") -> float:
        spelt = self._unquoted() or (repr(self._raw) if type(self._raw) in (int, float) else "")
        try:
            number = parse_number(spelt)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            self._fail_as(f"a finite number, without quotes{or_else}")
        return number

    def date(self) -> float | None:
        """The Unix seconds of an ISO 8601 date, UTC if it has no zone; None for anything else."""
        text = self._raw.value if isinstance(self._raw, yaml.ScalarNode) else self._raw
        if not (isinstance(text, str) and _DATE.match(text)):
            return None
        try:
            return parse_date(text)
        except ValueError:
            self._fail_as("a date such as 2026-03-01 or 2026-03-01T12:00:00Z")

    def lists_plain_numbers(self) -> bool:
        """Whether it lists only numbers in their usual spelling: 80, but not 080 or "80"."""
        try:
            texts = [item._unquoted() or "" for item in self.items()]
            return bool(texts) and all(number_text(parse_number(text)) == text for text in texts)
        except ValueError:
            return False

    def count(self, least: int = 0) -> int:
        number = self._raw if type(self._raw) is int else self.number()
        if number < least or number != int(number):
            self._fail_as(f"a whole number, {least} or more")
        return int(number)

    def flag(self) -> bool:
        if isinstance(self._raw, bool):
            return self._raw
        meaning = yaml.SafeLoader.bool_values.get((self._unquoted() or "").lower())
        if meaning is None:
            self._fail_as("true or false")
        return meaning

    def items(self) -> list[Entry]:
        values = self._raw.value if isinstance(self._raw, yaml.SequenceNode) else self._raw
        if not isinstance(values, list):
            self._fail_as("a list, such as [a, b]")
        name = f"Each item of {self.name[0].lower()}{self.name[1:]}"
        return [Entry(value, name, self._path) for value in values]

    def texts(self) -> tuple[str, ...]:
        if isinstance(self._raw, yaml.SequenceNode):  # a shortcut, for lists of many thousands
            texts = tuple(node.value for node in self._raw.value if type(node) is yaml.ScalarNode)
            if len(texts) == len(self._raw.value) and {"", *_YAML_NULLS}.isdisjoint(texts):
                return texts
        return tuple(item.text() for item in self.items())

    def mapping(self, allowed: Collection[str] | None = None) -> dict[str, Entry]:
        if not isinstance(self._raw, yaml.MappingNode | dict):
            self._fail_as("a mapping of keys to values")
        entries = {}
        for raw_key, value in self._raw.items() if isinstance(self._raw, dict) else self._raw.value:
            key_entry = Entry(raw_key, "A key", self._path)
            key = key_entry.text()
            if key in entries:
                key_entry.fail(f"The key {key!r} is given twice. Remove one.")
            if allowed is not None and key not in allowed:
                meant = _OTHER_SPELLINGS.get(key, key)
                hint = suggestion(meant, allowed) or f" The keys here are {', '.join(allowed)}."
                key_entry.fail(f"Unknown key {key!r}.{hint}")
            entries[key] = Entry(value, repr(key), self._path)
        return entries

    def fields(self, required: Collection[str], optional: Collection[str] = ()) -> dict[str, Entry]:
        entries = self.mapping([*required, *optional])
        for key in required:
            if key not in entries:
                self.fail(f"{self.name} needs the key {key!r}.")
        return entries

    def _unquoted(self) -> str | None:
        is_plain = isinstance(self._raw, yaml.ScalarNode) and not self._raw.style
        return str(self._raw.value) if is_plain else None

    def _fail_as(self, expected: str) -> NoReturn:
        value = self._raw.value if isinstance(self._raw, yaml.ScalarNode) else self._raw
        found = f", not {value!r:.60}" if isinstance(value, str | int | float) else ""
        self.fail(f"{self.name} must be {expected}{found}.")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError as error:
        raise InputError("There is no such file. Check the path.", path=path) from error
    except OSError as error:
        raise InputError(f"Cannot read this file ({error.strerror}).", path=path) from error
    except UnicodeDecodeError as error:
        raise InputError("This is not UTF-8 text. Save it as UTF-8.", path=path) from error
