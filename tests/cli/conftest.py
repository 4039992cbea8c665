import shutil

import pytest

from tests.support.commands import run
from tests.support.data import FLOWS


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "out"
    return folder, run("train", FLOWS, "-o", folder)


@pytest.fixture
def trained(first_run, tmp_path):
    """A folder trained on the example flows, which a test may change."""
    return shutil.copytree(first_run[0], tmp_path / "out")
