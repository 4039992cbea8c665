import pytest

import rulegen
from tests.support.commands import run
from tests.support.data import FLOWS, ROOT


def test_compact_rules_are_shorter_and_as_accurate():
    exact, short = rulegen.train(FLOWS, form="ordered"), rulegen.train(FLOWS, compact=True)
    assert short.rules.size <= exact.rules.size
    later = ROOT / "examples" / "new_flows.csv"
    assert (short.rules.predict(later) == exact.rules.predict(later)).mean() > 0.97


@pytest.mark.parametrize("cap", [0, 1, 4])
def test_every_file_says_that_capped_rules_are_approximate(cap, tmp_path):
    run("train", FLOWS, "-o", tmp_path, "--max-conditions", cap)
    assert rulegen.load(tmp_path).size == cap
    for name in ("rules.yaml", "rules.txt", "rules.py", "rules.sql", "summary.json", "report.html"):
        assert "approximat" in (tmp_path / name).read_text().lower(), name
