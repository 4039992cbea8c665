"""The report on paper."""

import io

import pytest

from tests.support.reports import found

pdfplumber = pytest.importorskip("pdfplumber")
pytestmark = pytest.mark.xdist_group("chromium")


def printed(page, paper="A4"):
    """Each page's text, and the smallest size of any letter, in points."""
    with pdfplumber.open(io.BytesIO(page.pdf(format=paper))) as document:
        letters = [letter for sheet in document.pages for letter in sheet.chars]
        assert max(letter["x1"] for letter in letters) < document.pages[0].width - 30
        sizes = (c["size"] if c["upright"] else c["width"] for c in letters)
        texts = [sheet.extract_text(x_tolerance=1) for sheet in document.pages]
        return texts, min(sizes)


@pytest.mark.parametrize(
    ("name", "paper"), [("demo", "A4"), ("demo, later", "Letter"), ("long names", "A4")]
)
def test_every_page_has_the_fingerprint_its_number_and_nothing_under_7_points(opened, name, paper):
    pages, smallest = printed(opened(found(name)), paper)
    assert smallest >= 7
    for number, text in enumerate(pages, 1):
        assert f"{found(name).rules.fingerprint} Page {number} of {len(pages)}" in text
    assert "Signature" in pages[0]
    assert not {"Search", "Copy"} & set(" ".join(pages).split())


@pytest.mark.parametrize("javascript", [True, False])
def test_every_rule_and_leaf_is_printed_whatever_is_filtered_or_folded(opened, javascript):
    review = found("23 classes")
    page = opened(review, java_script_enabled=javascript)
    page.locator(".outline summary").first.click()
    if javascript:
        page.select_option("#verdict", label="family_2 (1)")
    pages, smallest = printed(page)
    text = "\n".join(pages)
    assert smallest >= 7
    assert text.count("THEN family_") == len(review.rules.rules)
    assert all(text.count(rule.id) >= 2 for rule in review.rules.rules)
    assert all("Rule Verdict False positives" in page for page in pages if "Rule Verdict" in page)
    assert text.count("→") == review.tree.leaf_count
