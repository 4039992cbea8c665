from html.parser import HTMLParser

import polars as pl
import pytest

import rulegen
from rulegen.findings.pruning import PruningStep
from rulegen.model import Feature, Rule
from rulegen.pipeline.evaluate import evaluate
from rulegen.render.report import render_report
from rulegen.render.report.charts import accuracy_by_size
from rulegen.render.terminal.train import render_outcome
from tests.support.conditions import above, one_of
from tests.support.policies import ODD_TEXTS, odd_policy, policy
from tests.support.traffic import flows, relabelled, saved


class Page(HTMLParser):
    def __init__(self, found):
        super().__init__()
        self.source = render_report(found)
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(self.source)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


def page_of(table, **options):
    return Page(rulegen.train(table, **options).review)


@pytest.fixture(scope="module")
def review():
    return rulegen.train(flows(), base_rate=0.02).review


def test_it_has_every_picture_and_links_to_nothing_outside(review):
    page = Page(review)
    assert page.tags.count("svg") == 3
    assert [value for _, value in page.attributes].count("bars") == 2
    assert "Confusion matrix" in page.text
    assert page.tags.count("script") == 1
    ids = [value for name, value in page.attributes if name == "id"]
    assert len(ids) == len(set(ids))
    links = {value for name, value in page.attributes if name.endswith(("href", "src"))}
    assert links <= {f"#{target}" for target in ids}


def test_the_same_run_gives_the_same_bytes(review):
    assert render_report(rulegen.train(flows(), base_rate=0.02).review) == render_report(review)


@pytest.mark.parametrize(
    "accuracies", [(0.5, 0.9, 1.0), (0.99971, 0.99983), (1.0, 1.0), (0.0, 0.0)]
)
def test_the_curves_axes_span_its_points_in_a_few_ticks(accuracies):
    steps = [PruningStep(0, 7**at, share, at == 1) for at, share in enumerate(accuracies)]
    curve = accuracy_by_size(steps)
    for ticks, values in zip(
        (curve.x_ticks, curve.y_ticks), zip(*curve.points, strict=True), strict=True
    ):
        assert ticks[0] - 1e-9 <= min(values) <= max(values) <= ticks[-1] + 1e-9
        assert 2 <= len(ticks) <= 7


def test_production_figures_follow_the_base_rate(review):
    assert "if 2% of them were attacks" in Page(review).text
    assert "of 20,000 attacks" in Page(review).text


def test_only_a_rule_with_few_held_out_rows_is_marked():
    test = pl.concat([flows(seed=1).filter(label="flood"), flows(seed=1).filter(label="login")[:5]])
    cards = page_of(flows(), test=test).source.split("<article")[1:]
    marked = {("<b>login</b>" in card, "little evidence" in card) for card in cards}
    assert marked == {(True, True), (False, False)}


def test_markup_in_names_and_values_stays_text(tmp_path):
    names = {"rate": "<u>r</u>", "service": '"><u>s'}
    table = relabelled(flows(), ["flood", "login"], ["</svg><u>", "{{ 7 * 7 }}\x07"]).rename(names)
    table = table.with_columns(pl.col(names["service"]).replace("ssh", "</script><u>"))
    result = rulegen.train(saved(table, tmp_path / "<u>.csv"))
    later = table.with_columns(pl.col(names["service"]).replace("dns", "<u>new"))
    for page in (Page(result.review), Page(evaluate(result.rules, later))):
        assert "u" not in page.tags
        assert page.tags.count("script") == 1
        assert all(text in page.text for text in ("<u>r</u>", "</svg><u>", "{{ 7 * 7 }}"))


def test_odd_ids_names_and_notes_in_a_policy_that_a_person_wrote():
    rules = odd_policy()
    records = [{feature.name: "1" for feature in rules.used_features}]
    page = Page(evaluate(rules, records))
    assert page.tags.count("article") == len(ODD_TEXTS)
    assert "<b>&amp;" in page.text
    assert "\u202e" not in page.text


def test_no_address_is_shown_but_those_in_an_override(tmp_path):
    overrides = tmp_path / "overrides.yaml"
    overrides.write_text(
        "rules: [{id: outsider, if: [{feature: src_ip, not_in: [10.9.9.9]}, "
        "{feature: bytes, gt: 350}], then: flood}]"
    )
    table = flows().with_columns(src_ip=pl.format("10.0.0.{}", pl.int_range(pl.len()) % 200))
    result = rulegen.train(table, overrides=overrides)
    result.save(tmp_path / "out")
    evaluate(result.rules, table, output=tmp_path / "out" / "later.html")
    for path in (tmp_path / "out").iterdir():
        assert "10.0.0." not in path.read_text(), path.name
    assert "10.9.9.9" in Page(result.review).text


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (flows(), {"test_size": 0}, "the figures are on those same training rows"),
        (relabelled(flows(), "benign", "web"), {}, "Name it with --benign"),
        (flows(), {"compact": True}, "Not proved. These rules are an approximation"),
        (flows(), {"form": "ordered"}, "The first rule that matches"),
        (flows(), {"form": "paths"}, "Attacks let through"),
        (flows(), {"ccp_alpha": 1.0}, "Every record is benign"),
        (flows(12), {"prune": "none"}, "tested on 3 other rows"),
    ],
)
def test_the_page_says_what_kind_of_run_it_was(table, options, words):
    assert words in page_of(table, **options).text


def test_a_flag_for_a_label_goes_by_its_meaning():
    table = flows().with_columns(label=(pl.col("label") != "benign").cast(int))
    assert "2 rules tell attack from benign" in page_of(table).text


def test_the_tree_is_introduced_before_the_proof_mentions_it(review):
    for text in (Page(review).text, Page(evaluate(review.rules, flows(seed=1))).text):
        summary = text[text.index("Provenance") :]
        assert summary.index("decision tree") + len("decision ") == summary.index("tree")


def test_a_card_shows_its_training_evidence_if_nothing_held_out_matched():
    page = page_of(flows(), test=flows(seed=1).filter(label="flood", service="dns"))
    cards = {"<b>login</b>" in card: card for card in page.source.split("<article")[1:]}
    logins = len(
        flows().filter((pl.col("service") == "ssh") & (pl.col("bytes") < 200), label="login")
    )
    assert f"Training rows covered</dt><dd><b>{logins}</b>" in cards[True]
    assert "A match in training" in cards[True]
    assert "in training" not in cards[False].split("</article>")[0]


def test_a_long_allow_list_is_on_the_page_once_and_a_refusal_costs_one_dialect_one_rule():
    features = [Feature("host", "category"), Feature("rate", "number")]
    flood, rows = Rule((above("rate", 80),), "flood"), [{"host": "a", "rate": 90}]
    hosts = one_of("host", *(f"host{n}." for n in range(6000)))
    page = Page(evaluate(policy(features, Rule((hosts,), "normal"), flood), rows))
    assert page.source.count("host5999.") == 1
    odd = Rule((one_of("host", "nul\0"),), "flood")
    cards = Page(evaluate(policy(features, odd, flood), rows)).source.split("<article")[1:]
    assert ["<pre>--" in card.split("</article>")[0] for card in cards] == [True, False]


def test_a_wide_range_of_ports_is_marked_wherever_its_rule_is_shown(tmp_path):
    review = rulegen.train(flows().with_columns(dst_port=pl.col("rate") * 600).drop("rate")).review
    table, *cards = Page(review).source.split("<article")
    assert table.count('caution">likely shortcut') == sum("wide range" in c for c in cards) > 0
    assert "; a likely shortcut" in render_outcome(review, tmp_path)
