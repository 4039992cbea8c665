import pytest

from rulegen.table.io import pieces


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "LEAST_BYTES", 1000)
