"""What a policy looks like at a prompt, in a notebook and as text."""

from rulegen.model import Feature, Rule
from rulegen.pipeline.policy import DecisionTree, Policy
from rulegen.pipeline.training.result import Result
from tests.support.conditions import number
from tests.support.policies import odd_policy, policy, staircase


def test_a_result_is_short_at_a_prompt_and_shows_escaped_rules_in_a_notebook():
    result = Result(Policy.of(odd_policy()), DecisionTree.of(staircase(150)), {"long": "x" * 999})
    assert len(repr(result)) < 150
    assert f"{len(result.rules)} rules" in repr(result)
    assert "151 leaves" in repr(result)
    page = result._repr_html_().removeprefix("<pre>").removesuffix("</pre>")
    assert "&lt;b&gt;" in page
    assert "<" not in page


def test_text_marks_a_wide_range_of_ports():
    def text(low, high):
        rule = Rule((number("dst_port", low, high),), "scan")
        return str(Policy.of(policy([Feature("dst_port", "number", whole=True)], rule)))

    assert "likely shortcut" in text(6000, 35000)
    assert "likely shortcut" not in text(22, 23)
