import itertools
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from rulegen.render import render
from rulegen.render.options import ExportOptions
from rulegen.render.wording import shown
from tests.support.models import random_tree
from tests.support.policies import ODD_TEXTS, staircase

SVG = "{http://www.w3.org/2000/svg}"
SHORT_TEXTS = [text for text in ODD_TEXTS if len(text) < 20]


def texts_in(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def test_the_indented_tree():
    tree = staircase(2, "脐部", ("否", "是"))
    assert render(tree, "text", ExportOptions()).split("\n")[:7] == [
        "Tree for label: 3 leaves, depth 2. Counts are of training rows.",
        "",
        "6 rows",
        "|-- 脐部 <= 0 (or missing) -> 否 (2 rows, 50.0% right)  [leaf-1]",
        "`-- 脐部 > 0",
        "    |-- 脐部 <= 1 (or missing) -> 是 (2 rows, 50.0% right)  [leaf-3]",
        "    `-- 脐部 > 1 -> 否 (2 rows, 50.0% right)  [leaf-4]",
    ]


@pytest.mark.parametrize("format", ["tree", "dot", "svg"])
@pytest.mark.parametrize("depth", [0, 150, 1500])
def test_any_depth_is_drawn(format, depth):
    picture = render(staircase(depth), format, ExportOptions(field_map={"x": "renamed"}))
    drawn = min(depth, 199) if format == "svg" else depth
    assert len(set(re.findall(r"renamed (?:>|&gt;) (\d+)", picture))) == drawn


def test_a_large_svg_says_how_much_it_folds():
    texts = texts_in(render(staircase(300), "svg"))
    assert texts[-1].startswith("102 leaves folded")
    assert sum("right" in text for text in texts) + 102 == 301


@pytest.mark.parametrize("seed", range(10))
def test_boxes_never_overlap_or_leave_the_picture(seed):
    tree = random_tree(seed, splits=30)
    root = ElementTree.fromstring(render(tree, "svg"))
    boxes = []
    for group in root.iter(f"{SVG}g"):
        x, y = map(float, re.findall(r"[\d.]+", group.get("transform")))
        size = group.find(f"{SVG}rect")
        boxes.append((x, y, x + float(size.get("width")), y + float(size.get("height"))))
    assert len(boxes) == len(tree.nodes)
    assert max(box[2] for box in boxes) <= float(root.get("width"))
    assert max(box[3] for box in boxes) <= float(root.get("height"))
    for a, b in itertools.combinations(boxes, 2):
        assert a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]


@pytest.mark.parametrize("text", SHORT_TEXTS)
def test_odd_text_stays_text_in_svg(text):
    assert f"{shown(text)} > 0" in texts_in(render(staircase(1, text, (text, "b")), "svg"))


def test_odd_text_stays_text_in_graphviz():
    if shutil.which("dot") is None:
        pytest.skip("Graphviz is not installed")
    for text in SHORT_TEXTS:
        source = render(staircase(1, text, (text, "b")), "dot").encode()
        drawn = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True)
        assert f"{shown(text)} > 0" in texts_in(drawn.stdout)
