"""Files that a release wrote, from the generated example flows, open in every later one."""

from pathlib import Path

import pytest

from rulegen import store
from rulegen.verify import counterexample

RELEASES = sorted((Path(__file__).parent / "released").iterdir())


@pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)
def test_a_released_policy_keeps_its_fingerprint_its_counts_and_its_proof(folder):
    policy, tree = store.load_rules(folder), store.load_tree(folder)
    assert policy.standing == "proved"  # it would be "edited" under another fingerprint
    assert policy.held_out.rules.keys() == {rule.id for rule in policy.rules}
    assert counterexample(policy.learned(), tree) is None
