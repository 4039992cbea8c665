"""The least change to a policy's rules that fits new rows."""

from rulegen.update.adding import with_additions
from rulegen.update.cases import Cases
from rulegen.update.narrowing import narrowed

__all__ = ["Cases", "narrowed", "with_additions"]
