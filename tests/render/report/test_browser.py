from functools import cache

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.pipeline.evaluate import evaluate
from tests.support.traffic import flows, relabelled

pytestmark = pytest.mark.xdist_group("chromium")

LONG = "Mean size of the backward segments, after reassembly, over the whole of the flow"
CHINESE = "分布式拒绝服务攻击和经由开放域名解析器的反射放大"

# The labels that run out of their chart.
CLIPPED = """[...document.querySelectorAll(".chart text")].filter((text) => {
    const inner = text.getBoundingClientRect(), outer = text.closest("svg").getBoundingClientRect();
    return inner.left < outer.left - 1 || inner.right > outer.right + 1
        || inner.bottom > outer.bottom + 1;
}).map((text) => text.textContent)"""


def striped(stripes, classes):
    stripe = np.arange(20 * stripes) % stripes
    names = np.char.add("family-", (stripe % classes).astype(str))
    return pl.DataFrame({"port": stripe, "label": np.where(stripe % classes, names, "benign")})


def oddly_named():
    table = relabelled(flows(), ["flood", "login", "benign"], [CHINESE, "w" * 60, "正常"])
    return table.rename({"rate": LONG, "bytes": CHINESE})


TABLES = {
    "few rules": flows,
    "300 rules": lambda: striped(600, 2),
    "23 classes": lambda: striped(23, 23),
    "200 classes": lambda: striped(200, 200),
    "long and Chinese names": oddly_named,
}


@cache
def review_of(name):
    return rulegen.train(TABLES[name](), prune="none" if "0" in name else None).review


@pytest.mark.parametrize("name", TABLES)
def test_the_page_fits_a_wide_window_and_a_narrow_one(opened, name):
    review = review_of(name)
    page = opened(review)
    assert page.locator("article.rule").count() == len(review.rules.rules)
    assert page.evaluate(CLIPPED) == []
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_the_first_screen_has_what_is_signed(opened):
    table = flows().rename({"rate": "ttl"}).with_row_index("id")
    review = rulegen.train(table, background=table[:500].drop("label")).review
    summary = opened(review).locator("#summary")
    box, text = summary.bounding_box(), summary.inner_text()
    assert box["y"] + box["height"] < 800
    for words in ("Proved", "Is it an attack?", "Is it this class?", review.rules.fingerprint):
        assert words in text
    for warning in ("lean on ttl", "Noisy", "Left out of training: id"):
        assert warning in text


def test_rules_can_be_searched_and_filtered(opened):
    page = opened(review_of("23 classes"))
    shown = page.locator("article.rule:visible")
    rule = review_of("23 classes").rules.rules[3]
    page.fill("#search", rule.id.upper())
    assert shown.evaluate_all("cards => cards.map(card => card.id)") == [f"rule-{rule.id}"]
    page.fill("#search", "")
    page.select_option("#verdict", label="family-2 (1)")
    assert shown.locator(".sentence b").all_inner_texts() == ["family-2"]
    page.fill("#search", "no such words")
    assert page.inner_text("#shown") == "0 of 22 shown"


def test_copied_python_runs_alone(opened):
    review = review_of("few rules")
    page = opened(review, permissions=["clipboard-read", "clipboard-write"])
    card, rule = page.locator("article.rule").first, review.rules.rules[0]
    card.get_by_text("SQL and Python").click()
    card.locator(".python button").click()
    card.get_by_text("Copied").wait_for()
    pasted = {}
    exec(page.evaluate("navigator.clipboard.readText()"), pasted)
    records = flows(200, seed=1).to_dicts()
    predicate = pasted[rule.id.replace("-", "_")]
    assert list(map(predicate, records)) == list(map(rule.matches, records))


def test_without_javascript_all_can_be_read_and_the_tree_folds(opened):
    page = opened(review_of("23 classes"), java_script_enabled=False)
    assert page.locator("article.rule:visible").count() == 22
    assert page.locator("input:visible, button:visible").count() == 0
    branches = page.locator(".outline :is(summary, p):visible")
    before = branches.count()
    page.locator(".outline summary").first.click()
    assert 0 < branches.count() < before


def test_in_print_there_is_a_line_to_sign_and_no_control(opened):
    table = relabelled(flows(seed=1), "login", "benign")
    page = opened(evaluate(review_of("few rules").rules, table), width=700)
    assert not page.is_visible(".sign-off")
    page.emulate_media(media="print")
    assert page.is_visible(".sign-off")
    assert page.locator("input:visible, button:visible, nav:visible").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 700
