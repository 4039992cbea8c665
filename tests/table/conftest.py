import pytest

from rulegen.table import lines


@pytest.fixture
def small_blocks(monkeypatch):
    """So that a small file comes in many blocks, as a large one does."""
    monkeypatch.setattr(lines, "BLOCK_BYTES", 2000)
