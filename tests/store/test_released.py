"""Files that a release wrote, from the generated example flows, open in every later one."""

from pathlib import Path

import pytest
import yaml

from rulegen import store
from rulegen.render import render
from rulegen.verify import counterexample

RELEASES = sorted((Path(__file__).parent / "released").iterdir())


@pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)
def test_a_released_policy_keeps_its_fingerprint_its_counts_and_its_proof(folder):
    policy, tree = store.load_rules(folder), store.load_tree(folder)
    assert policy.standing == "proved"  # it would be "edited" under another fingerprint
    assert policy.held_out.rules.keys() == {rule.id for rule in policy.rules}
    assert counterexample(policy.learned(), tree) is None


def test_the_second_format_opens_whole():
    folder = Path(__file__).parent / "released" / "0.2.0"
    policy = store.load_rules(folder)
    stored, again = (
        yaml.safe_load(t) for t in ((folder / "rules.yaml").read_text(), render(policy, "yaml"))
    )
    del stored["counts"]["basis"], again["counts"]["basis"]
    assert again | stored == again
    assert {"where", "alerts", "verdicts", "date"} <= stored.keys()
    assert store.load_tree(folder).schema.where == policy.schema.where


def edited_first_format(tmp_path, old, new):
    text = (RELEASES[0] / "rules.yaml").read_text()
    (tmp_path / "rules.yaml").write_text(text.replace(old, new, 1))
    return store.load_rules(tmp_path)


def test_an_edit_to_the_first_format_leaves_the_other_rules_their_counts(tmp_path):
    old = store.load_rules(RELEASES[0])
    rule = old.rules[-1]
    new = edited_first_format(tmp_path, f"then: {rule.verdict}", "then: other")
    assert new.standing == "edited"
    assert rule.id not in new.held_out.rules
    assert len(new.held_out.rules) >= len(old.rules) / 2
    assert new.held_out.rules.items() <= old.held_out.rules.items()


def test_an_edit_to_how_the_first_format_reads_cells_ends_all_counts(tmp_path):
    policy = edited_first_format(tmp_path, "missing_spellings: [", 'missing_spellings: ["0", ')
    assert (policy.standing, policy.held_out.rules) == ("edited", {})
