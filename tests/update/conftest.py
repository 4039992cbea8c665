import shutil

import pytest

import rulegen
from tests.support.data import FLOWS, ROOT


@pytest.fixture(scope="session")
def first_week(tmp_path_factory):
    folder = tmp_path_factory.mktemp("week1") / "out"
    rulegen.train(FLOWS, overrides=ROOT / "examples" / "overrides.yaml", output=folder)
    return folder


@pytest.fixture
def old(first_week, tmp_path):
    """A folder trained on the example flows, which a test may change."""
    return shutil.copytree(first_week, tmp_path / "old")
