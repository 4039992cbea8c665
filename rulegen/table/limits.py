"""How much input is too much. Each limit is well above real use."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from rulegen.errors import InputError

MIB = 1 << 20
GIB = 1 << 30

COLUMNS = 10_000
CLASSES = 1_000
CATEGORIES = 1_000_000
LINE_BYTES = 16 * MIB
NESTED_ARCHIVES = 3
UNPACKED_BYTES = GIB
"""What any file may unpack to, and the most for a format that must be held whole."""
UNPACKED_RATIO = 500
"""Past `UNPACKED_BYTES`, how many times its own size a file may unpack to."""

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@cache
def memory_bytes() -> float:
    """The machine's memory, or any lower limit on this process; infinite if none is known."""
    known = [float("inf")]
    with suppress(AttributeError, ValueError):
        known.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(ImportError):
        import resource

        known += [limit for limit in resource.getrlimit(resource.RLIMIT_AS) if limit > 0]
    for limit in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            known.append(int(Path(limit).read_text()))
    return min(known)


def check_memory(rows: float, held_bytes: float) -> None:
    """Refuse a table that learning has no room for, given the size of its ranked columns."""
    # Learning copies the ranks once and keeps a few words a row; this errs on the low side.
    needed, available = 2 * held_bytes + 32 * rows, memory_bytes()
    if needed > available:
        raise InputError(
            f"About {rows:,.0f} rows need at least {needed / GIB:.1f} GiB of memory to learn from, "
            f"and this machine has {available / GIB:.1f} GiB. Leave out columns with --drop, "
            "pick rows with --where, train on a sample, or use a cluster with --spark."
        )
