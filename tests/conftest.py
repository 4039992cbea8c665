import os

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.engines.fixtures"]

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture
def small_blocks(monkeypatch):
    """So that a small file comes in many blocks, as a large one does."""
    monkeypatch.setattr("rulegen.table.io.lines.BLOCK_BYTES", 2000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))


def _fail_if_skipped(report):
    """CI installs everything, so a skip there would hide a test that never runs."""
    if report.skipped and os.environ.get("RULEGEN_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped where nothing may be skipped: {report.longrepr}"
    return report
