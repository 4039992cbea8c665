"""The report on a screen."""

import json
import shutil
import subprocess

import polars as pl
import pytest

import rulegen
from rulegen.findings.review import MAX_CARDS
from rulegen.render.report import render_report
from tests.support.reports import found, networks
from tests.support.traffic import flows

pytestmark = pytest.mark.xdist_group("chromium")

CLIPBOARD = ["clipboard-read", "clipboard-write"]

# The labels that run out of their chart.
CLIPPED = """[...document.querySelectorAll(".chart text")].filter((text) => {
    const inner = text.getBoundingClientRect(), outer = text.closest("svg").getBoundingClientRect();
    return inner.left < outer.left - 1 || inner.right > outer.right + 1
        || inner.bottom > outer.bottom + 1;
}).map((text) => text.textContent)"""

# The words that are on more than one line.
BROKEN = """() => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), broken = [];
    for (let text; (text = texts.nextNode()); ) {
        if (text.parentElement.closest(".hash, pre, script")) continue;
        for (const word of text.data.matchAll(/r-\\w{8}|\\w+/g)) {
            const range = new Range();
            range.setStart(text, word.index);
            range.setEnd(text, word.index + word[0].length);
            const tops = new Set([...range.getClientRects()].map((line) => line.top));
            if (tops.size > 1 && !text.parentElement.closest(".matrix")) broken.push(word[0]);
        }
    }
    return broken;
}"""

GREENS = """(all) => all
    .flatMap((part) => ["color", "backgroundColor"].map((name) => getComputedStyle(part)[name]))
    .map((colour) => colour.match(/\\d+/g).map(Number))
    .filter(([red, green, blue]) => green > Math.max(red, blue) + 4)"""

IN_VIEW = """(element) => {
    const { left, top } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(left + 3, top + 3));
}"""


def first_screen(page):
    box = page.locator("#summary").bounding_box()
    assert box["y"] + box["height"] < 800
    return page.locator("#summary")


def lines(page, column):
    return page.locator(f"#rule-table tbody tr:visible > :nth-child({column})").all_inner_texts()


@pytest.mark.parametrize(
    "name", ["demo, later", "300 rules", "23 classes", "200 classes", "long and Chinese names"]
)
def test_the_page_fits_a_wide_window_and_a_narrow_one(opened, name):
    page = opened(found(name))
    assert page.locator("article.rule").count() == len(found(name).rules.rules)
    assert page.evaluate(CLIPPED) == []
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_the_first_screen_has_what_is_signed(opened):
    table = flows().rename({"rate": "ttl"}).with_row_index("id")
    review = rulegen.train(table, background=table[:500].drop("label")).review
    text = first_screen(opened(review)).inner_text()
    for words in ("Proved", "Is it an attack?", "Is it this class?", review.rules.fingerprint):
        assert words in text
    for worry in ("lean on ttl", "Noisy", "Nothing is known of other networks"):
        assert worry in text
    assert "Left out" not in text


def test_captures_alerts_and_many_worries_do_not_lengthen_the_first_screen(opened, tmp_path):
    captures, row = networks(tmp_path), pl.int_range(pl.len())
    for path in captures:
        table = pl.read_csv(path).rename({"rate": "ttl", "bytes": "dst_port"})
        table = table.with_columns(ts=1_772_409_600 + row, src_ip=pl.format("10.0.0.{}", row % 2))
        pl.concat([table, table[:900], table[:9].with_columns(label=None)]).write_csv(path)
    own = tmp_path / "own.yaml"
    own.write_text(
        "alerts: {time: ts, by: [src_ip], every: 60}\n"
        "rules: [{id: dns, if: [{feature: service, in: [dns]}], then: benign}]"
    )
    old = rulegen.train(captures[0]).rules
    options = {"overrides": own, "background": captures[1], "baseline": old, "max_fpr": 0.02}
    review = rulegen.train(captures, **options).review
    summary = first_screen(opened(review))
    text = summary.inner_text()
    assert (
        text.index("another network") < text.index("Is it an attack?") < text.index("Alerts a day")
    )
    assert "lets" in text
    summary.get_by_text("more warnings").click()
    assert summary.locator(".warnings li:visible").count() >= 5


def test_the_first_screen_has_the_demos_real_worries(opened):
    review = found("demo")
    page = opened(review)
    text = first_screen(page).inner_text()
    [c2] = [score for score in review.scores.rules.values() if score.rule.verdict == "c2"]
    assert f"rests on {c2.counts.covered} held-out rows" in text
    assert f"{review.production.precision:.2%}" in text
    page.locator("#summary").get_by_role("link", name=f"{c2.rule.id} (c2)").first.click()
    assert "THEN c2" in page.inner_text("article:target")


def test_an_evaluation_opens_with_what_to_do_and_goes_on_to_why(opened):
    evaluation = found("demo, later")
    page = opened(evaluation)
    summary = first_screen(page)
    assert summary.inner_text().startswith("Retrain the policy")
    assert "Recall of c2 fell from 100% to 0%" in summary.locator(".conclusion").inner_text()
    assert summary.locator("pre").inner_text() == evaluation.conclusion.command
    assert summary.locator("*").evaluate_all(GREENS) == []
    why = page.locator("#why .miss")
    assert why.first.inner_text().startswith("All 34 missed c2 rows fail “service is missing”")
    assert why.first.locator("mark").all_inner_texts() == ["ssl"]


def test_the_table_starts_with_the_worst_rule_and_sorts(opened):
    page = opened(found("23 classes"))
    assert lines(page, 2)[:2] == ["family_7", "family_3"]
    assert lines(page, 3)[:3] == ["15", "2", "0"]
    page.get_by_role("button", name="Evidence").click()
    assert (lines(page, 2)[0], lines(page, 5)[0]) == ("family_9", "4")
    page.get_by_role("button", name="Precision").click()
    assert lines(page, 4)[:3] == ["25.00%", "90.00%", "100%"]
    page.get_by_role("button", name="Precision").click()
    assert lines(page, 2)[-1] == "family_7"
    page.get_by_role("button", name="False positives").click()
    page.locator("#rule-table a").first.click()
    examples = page.locator("article:target .examples")
    assert "A false positive" in examples.locator("thead").inner_text()
    assert examples.locator(".label td").all_inner_texts()[:2] == ["family_7", "benign"]


def test_the_table_is_complete_beyond_the_cards(opened):
    page, rules = opened(found("520 rules")), found("520 rules").rules.rules
    assert page.locator("article").count() == MAX_CARDS
    assert sorted(lines(page, 1)) == sorted(rule.id for rule in rules)
    assert "rate > 1" in page.inner_text(f"#rule-{rules[-1].id}")


def test_rules_can_be_searched_and_filtered(opened):
    page = opened(found("23 classes"))
    shown = page.locator("article.rule:visible")
    rule = found("23 classes").rules.rules[3]
    page.fill("#search", rule.id.upper())
    assert shown.evaluate_all("cards => cards.map(card => card.id)") == [f"rule-{rule.id}"]
    assert lines(page, 1) == [rule.id]
    page.fill("#search", "")
    page.select_option("#verdict", label="family_2 (1)")
    assert shown.locator(".sentence b").all_inner_texts() == ["family_2"]
    page.fill("#search", "no such words")
    assert page.inner_text("#shown") == "0 of 22 shown"


def test_filtering_from_partway_down_brings_the_results_into_view(opened):
    page = opened(found("23 classes"))
    page.locator("article").last.scroll_into_view_if_needed()
    page.select_option("#verdict", label="family_2 (1)")
    assert page.locator("#rule-table tbody tr:visible").evaluate(IN_VIEW)
    assert page.locator("article:visible header").evaluate(IN_VIEW)


def test_after_back_the_filter_and_the_rules_agree(opened):
    page = opened(found("23 classes"))
    page.select_option("#verdict", label="family_2 (1)")
    page.goto("about:blank")
    page.go_back()
    page.get_by_text("1 of 22 shown").wait_for(timeout=5000)
    assert page.input_value("#verdict") == '"family_2"'
    assert page.locator("article:visible").count() == 1


def test_a_link_to_a_hidden_card_shows_it(opened):
    page = opened(found("23 classes"))
    link = page.locator("#summary a.name").first
    for _ in ("a new address", "the same address again"):
        page.select_option("#verdict", label="family_2 (1)")
        link.click()
        assert page.locator(f"{link.get_attribute('href')} header").evaluate(IN_VIEW)


def test_focus_never_hides_under_the_sticky_bar(opened):
    page = opened(found("23 classes"))
    page.locator("article summary").last.focus()
    for _ in range(35):
        page.keyboard.press("Shift+Tab")
        assert page.locator(":focus").evaluate(IN_VIEW)


@pytest.mark.parametrize("name", ["demo, later", "long names"])
@pytest.mark.parametrize("width", [1280, 760, 390])
def test_no_name_breaks_mid_word(opened, name, width):
    assert opened(found(name), width).evaluate(BROKEN) == []


def test_on_a_phone_labels_stay_legible_and_what_scrolls_says_so(opened):
    page = opened(found("demo"), width=390)
    sizes = page.locator("svg text:visible").evaluate_all(
        "all => all.map(t => parseFloat(getComputedStyle(t).fontSize) * Math.hypot("
        "t.getScreenCTM().a, t.getScreenCTM().b))"
    )
    assert min(sizes) >= 10
    page.locator(".cut-off").first.wait_for()
    signs = page.locator(".scrolls:visible").evaluate_all(
        "all => all.map(box => [box.scrollWidth > box.clientWidth + 1, "
        "getComputedStyle(box, '::before').content.includes('Scroll')])"
    )
    assert set(map(tuple, signs)) == {(True, True), (False, False)}


def test_every_end_of_a_folded_tree_picture_has_a_verdict(opened):
    page = opened(found("200 classes"))
    ends = page.locator(".tree:visible g:has([stroke-dasharray]) text:last-child")
    assert ends.count() > 0
    assert all("family_" in text or "benign" in text for text in ends.all_text_contents())


def copied(page, card, language):
    card.locator(f".{language} button").click()
    card.locator(f".{language}").get_by_text("Copied").wait_for()
    return page.evaluate("navigator.clipboard.readText()")


def test_any_copied_python_runs_together(opened):
    page, rules = opened(found("few rules"), permissions=CLIPBOARD), found("few rules").rules.rules
    script = []
    for card in page.locator("article").all():
        card.get_by_text("SQL and Python").click()
        script.append(copied(page, card, "python"))
    pasted, records = {}, flows(200, seed=1).to_dicts()
    exec("\n".join(script), pasted)
    for rule in rules:
        predicate = pasted[rule.id.replace("-", "_")]
        assert list(map(predicate, records)) == list(map(rule.matches, records))


@pytest.mark.parametrize("dialect", ["PostgreSQL", "DuckDB", "SQLite"])
def test_the_sql_that_is_copied_runs_in_the_dialect_that_was_picked(opened, request, dialect):
    engine = request.getfixturevalue(f"{dialect.lower()}_engine")
    page, rules = opened(found("few rules"), permissions=CLIPBOARD), found("few rules").rules.rules
    table = flows(300, seed=1).with_columns(rate=pl.when(pl.col("jitter") > 0.1).then("rate"))
    engine.load(table.to_arrow(compat_level=pl.CompatLevel.oldest()))
    for card, rule in zip(page.locator("article").all(), rules, strict=True):
        card.get_by_text("SQL and Python").click()
        if rule is rules[0]:
            card.get_by_label("SQL dialect").select_option(label=dialect)
        assert "goes in a WHERE" in card.locator(".sql").inner_text()
        sql = copied(page, card, "sql")
        assert len(sql) < 100 + 60 * rule.size
        _, [(count,)] = engine.query(f"SELECT count(*) FROM flows WHERE {sql}")
        assert count == sum(map(rule.matches, table.to_dicts())) > 0


def test_without_javascript_all_can_be_read_and_the_tree_folds(opened):
    page = opened(found("23 classes"), java_script_enabled=False)
    assert page.locator("article.rule:visible").count() == 22
    assert lines(page, 2)[0] == "family_7"
    assert page.locator("input:visible, button:visible").count() == 0
    page.get_by_text("SQL and Python").first.click()
    assert "PostgreSQL" in page.locator(".sql").first.inner_text()
    branches = page.locator(".outline :is(summary, p):visible")
    before = branches.count()
    page.locator(".outline summary").first.click()
    assert 0 < branches.count() < before


def test_it_works_in_firefox(tmp_path):
    """No driver matches Debian's build, so a script in the page does the clicking."""
    if (program := shutil.which("firefox-esr")) is None:
        pytest.skip("Firefox is not installed")
    probe = """<script>{
        const visible = (selector) => all(selector).filter((part) => part.checkVisibility());
        all("#rule-table button").at(-1).click();
        search.value = "family_9";
        const first = visible("#rule-table tbody td")[0].textContent;
        search.dispatchEvent(new Event("input"));
        const fits = document.documentElement.scrollWidth <= innerWidth;
        dump(`seen ${JSON.stringify([first, visible("article").length, fits])}\\n`);
    }</script>"""
    page = tmp_path / "report.html"
    page.write_text(render_report(found("23 classes")) + probe, encoding="utf-8")
    (tmp_path / "user.js").write_text('user_pref("browser.dom.window.dump.enabled", true);')
    command = [program, "--headless", "--offline", "--profile", tmp_path]
    command += ["--screenshot", tmp_path / "page.png", page.as_uri()]
    printed = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    [seen] = [line[5:] for line in printed.stdout.splitlines() if line.startswith("seen ")]
    assert json.loads(seen) == ["family_9", 1, True]
