"""The example tables, and the public data sets, which are never part of the project."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FLOWS = ROOT / "examples" / "flows.csv"
PUBLIC_DATA = Path(os.environ.get("RULEGEN_DATA", ROOT.parent / "shared" / "data"))


def public_file(relative_path):
    path = PUBLIC_DATA / relative_path
    if not path.exists():
        pytest.skip(f"{relative_path} is absent: set RULEGEN_DATA to the public data folder")
    return path
