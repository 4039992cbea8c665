"""rulegen beside its peers, on public traffic. Run `python -m benchmarks --help`."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[1]
CACHE = Path(os.environ.get("BENCH_CACHE", ROOT / "benchmarks" / ".cache"))
"""Generated tables and peers' results. Delete it to make them again."""
