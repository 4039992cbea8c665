"""The errors that a user can cause, and can put right."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from os import PathLike

from rulegen.phrases import option_name


class RulegenError(Exception):
    """Shown as a message, never as a traceback."""

    exit_status = 2


class InputError(RulegenError, ValueError):
    """Bad data, a bad file or a bad option, and where it is.

    `problem` is whole sentences, each with a capital: what is wrong, and then how to fix it.
    """

    def __init__(
        self,
        problem: str,
        *,
        path: str | PathLike[str] | None = None,
        line: int | None = None,
        column: str | None = None,
    ) -> None:
        self.problem, self.path, self.line, self.column = problem, path, line, column
        place = [
            str(path) if path is not None else "",
            f"line {line}" if line is not None else "",
            f"column {column!r}" if column is not None else "",
        ]
        where = ", ".join(filter(None, place))
        super().__init__(f"{where}: {problem}" if where else problem)


class CheckFailedError(RulegenError):
    """The input was sound, but a check on it failed: a mismatch, a budget or drift."""

    exit_status = 1


def own_fault(problem: str) -> CheckFailedError:
    """For a safety check that only a bug can fail."""
    return CheckFailedError(f"{problem} This is a fault in rulegen; please report it.")


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, offering the nearest known name; empty if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def bad_option(keyword: str, wanted: str, value: object, hint: str = "") -> InputError:
    return InputError(f"--{option_name(keyword)} must be {wanted}, not {value!r}.{hint}")


def check_choice(keyword: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        hint = suggestion(str(value), choices)
        raise bad_option(keyword, f"one of {', '.join(choices)}", value, hint)
