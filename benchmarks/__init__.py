"""rulegen beside its peers, on public traffic. Run `python -m benchmarks --help`."""

from pathlib import Path

CACHE = Path(__file__).parent / ".cache"
"""Generated tables and peers' results. Delete it to make them again."""
