"""The line that says where figures were measured."""

import os
import platform
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from benchmarks.measure import BY_CPU_TIME

_PACKAGES = (
    *("rulegen", "numpy", "numba", "polars", "pandas", "scikit-learn", "lightgbm", "ydf"),
    *("m2cgen", "duckdb", "chdb", "pyspark"),
)


def describe_machine() -> str:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9
    versions = [f"Python {platform.python_version()}"]
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{package} {metadata.version(package)}")
    return (
        f"{_processor()}, {os.cpu_count()} cores, {memory:.0f} GB, {platform.system()}; "
        f"load {os.getloadavg()[0]:.1f} at the start; {'CPU' if BY_CPU_TIME else 'wall'} time.\n"
        f"{', '.join(versions)}."
    )


def _processor() -> str:
    with suppress(OSError):
        if named := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return named[1]
    return platform.machine()
