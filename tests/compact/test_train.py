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


def test_a_flood_in_one_capture_does_not_outweigh_the_others(tmp_path):
    def capture(name, *runs):
        rows = (f"{port},{label}\n" * count for port, label, count in runs)
        (tmp_path / name).write_text("port,label\n" + "".join(rows))
        return tmp_path / name

    flooded = capture(
        "flooded.csv", (53, "attack", 20_000), (23, "attack", 200), (80, "benign", 200)
    )
    usual = [(53, "benign", 200), (23, "attack", 200), (80, "benign", 200)]
    captures = [flooded, *(capture(f"{number}.csv", *usual) for number in range(3))]
    rules = rulegen.train(captures, compact=True).rules
    assert [rules.verdict({"port": port}) for port in (23, 53)] == ["attack", "benign"]
