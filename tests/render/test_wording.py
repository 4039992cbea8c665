import ast
from dataclasses import replace

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from rulegen.model import Range, Rule, RuleCounts, Tally
from rulegen.render import render
from rulegen.render.wording import Wording, claim, percent, quoted, shown
from tests.support.conditions import above, at_most, one_of
from tests.support.policies import flow_policy, odd_policy

POLICY = flow_policy()


def between(feature, gt, le):
    return Range(feature=feature, gt=gt, le=le, missing=False)


@pytest.mark.parametrize(
    ("condition", "text"),
    [
        (between("flow.bytes", 10.5, 200.5), "10.5 < flow.bytes <= 200.5"),
        (between("flow.bytes", 3.5, 4.5), "3.5 < flow.bytes <= 4.5"),
        (above("flow.bytes", 0.1 + 0.2), "flow.bytes > 0.30000000000000004"),
        (at_most("flow.bytes", 80, missing=True), "flow.bytes <= 80 (or missing)"),
        (between("port", 4443.5, 4444.5), "port = 4444"),
        (between("port", -2, -1), "port = -1"),
        (between("port", 0.5, 2), "0.5 < port <= 2"),
        (between("port", 0.1, 0.9), "0.1 < port <= 0.9"),
        (at_most("port", 500, missing=True), "port <= 500"),
        (at_most("port", 500), "port <= 500 (and not missing)"),
        (above("port", 500, missing=True), "port > 500 (or missing)"),
        (one_of("service", "ssh", "dns"), "service is one of dns, ssh"),
        (one_of("service", "http", negated=True), "service is not http"),
        (one_of("local", "T", "F", negated=True), "local is none of F, T (and not missing)"),
        (one_of("service", "missing"), 'service is "missing"'),
        (one_of("service", "a, b"), 'service is "a, b"'),
        (Range.only_missing("port"), "port is missing"),
        (one_of("service", negated=True), "service is present"),
        (between("port", 2, 1), "port is nothing"),
    ],
)
def test_conditions(condition, text):
    assert Wording(POLICY.schema).condition(condition) == text


def test_a_page_without_stand_ins_spells_missing_out():
    condition = at_most("port", 500, missing=True)
    assert Wording(POLICY.schema, stand_ins=False).condition(condition).endswith("(or missing)")


@given(st.text())
def test_quoted_text_is_one_line_that_reads_back(text):
    assert shown(text).isprintable()
    assert ast.literal_eval(quoted(text)) == yaml.safe_load(quoted(text)) == text


def test_rounding_never_reaches_all_or_none():
    assert [percent(share) for share in (0, 1e-9, 1 - 1e-9, 1)] == [
        *("0.00%", "0.01%", "99.99%", "100.00%")
    ]


@pytest.mark.parametrize("standing", ["approximate", "edited", "unproved"])
def test_only_a_proved_policy_says_proved(standing):
    assert "proved" not in claim(replace(POLICY, standing=standing))


def test_overrides_are_outside_the_proof():
    rules = (Rule((), "normal", "ours", override=True), *POLICY.rules)
    sentence = claim(replace(POLICY, standing="proved", rules=rules))
    assert sentence.startswith("The learned rules are proved")
    assert sentence.endswith("outside the proof: 1 override.")


def test_rules_txt_gives_counts_and_says_once_what_runs():
    counts = {"r-1": RuleCounts(1200, 1200, 1200, 900), "r-2": RuleCounts()}
    text = render(replace(POLICY, held_out=Tally(5000, counts)), "text")
    assert POLICY.fingerprint in text
    assert (
        "r-1\n  IF   port = 4444\n  AND  local is F\n  THEN backdoor\n"
        "  held out: 1,200 rows covered, precision 75.00%\n"
    ) in text
    assert "  THEN flood\n  held out: 0 rows covered\n" in text
    assert "counts as:\n  port: 443\n  service: http\n" in text
    assert "port = 4444, which runs as 4443.5 < port <= 4444.5" in text


def test_a_long_list_is_wrapped_between_its_values():
    values = [f'value  "{number}", and-more' for number in range(30)]
    rules = (Rule((one_of("service", *values),), "flood", "r-1"),)
    text = render(replace(POLICY, rules=rules), "text")
    assert max(map(len, text.split("\n"))) < 105
    assert all(quoted(value) in text for value in values)


def test_odd_text_cannot_add_a_line_to_rules_txt():
    ruleset = odd_policy()
    _, *blocks, _, _ = render(ruleset, "text").replace("\n\nThe first", "").split("\n\n")
    unwrapped = [block.replace("\n" + " " * 9, " ") for block in blocks]
    assert [len(block.split("\n")) for block in unwrapped] == [4] * len(ruleset.rules)
    assert all(line.isprintable() for block in blocks for line in block.split("\n"))
