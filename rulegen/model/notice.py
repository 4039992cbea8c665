"""Something that whoever signs a policy should know."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Notice:
    kind: str
    """A stable slug for scripts, such as `left-out` or `duplicates`."""
    message: str
    column: str | None = None
