"""Bits of wording that messages in every layer use."""

from collections.abc import Callable, Sequence

_MOST_NAMES = 8


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], spell: Callable[[str], str] = repr) -> str:
    """The first few names, and how many more there are."""
    rest = len(names) - _MOST_NAMES
    return ", ".join(map(spell, names[:_MOST_NAMES])) + (f" and {rest:,} more" if rest > 0 else "")


def option_name(keyword: str) -> str:
    """A keyword argument as the command line spells it, without the leading dashes."""
    return keyword.replace("_", "-")
