import pytest

from rulegen.learn import root_gains
from tests.support.learning import correct, dataset, outline, tree_of, typed_out

# Watermelon 2.0, from Zhou Zhihua's "Machine Learning" (2016), in the book's 10/7 split.
HEADER = "脐部 色泽 根蒂 敲声 纹理 触感 好瓜"
TRAINING = """
凹陷 青绿 蜷缩 浊响 清晰 硬滑 是
凹陷 乌黑 蜷缩 沉闷 清晰 硬滑 是
凹陷 乌黑 蜷缩 浊响 清晰 硬滑 是
稍凹 青绿 稍蜷 浊响 清晰 软粘 是
稍凹 乌黑 稍蜷 浊响 稍糊 软粘 是
平坦 青绿 硬挺 清脆 清晰 软粘 否
凹陷 浅白 稍蜷 沉闷 稍糊 硬滑 否
稍凹 乌黑 稍蜷 浊响 清晰 软粘 否
平坦 浅白 蜷缩 浊响 模糊 硬滑 否
稍凹 青绿 蜷缩 沉闷 稍糊 硬滑 否"""
VALIDATION = """
凹陷 青绿 蜷缩 沉闷 清晰 硬滑 是
凹陷 浅白 蜷缩 浊响 清晰 硬滑 是
稍凹 乌黑 稍蜷 浊响 清晰 硬滑 是
稍凹 乌黑 稍蜷 沉闷 稍糊 硬滑 否
平坦 浅白 硬挺 清脆 模糊 硬滑 否
平坦 浅白 蜷缩 浊响 模糊 软粘 否
凹陷 青绿 稍蜷 浊响 稍糊 硬滑 否"""

# Quinlan's weather table (1986), with its numbers and with their names.
WEATHER = """
sunny 85 hot 85 high FALSE no
sunny 80 hot 90 high TRUE no
overcast 83 hot 86 high FALSE yes
rainy 70 mild 96 high FALSE yes
rainy 68 cool 80 normal FALSE yes
rainy 65 cool 70 normal TRUE no
overcast 64 cool 65 normal TRUE yes
sunny 72 mild 95 high FALSE no
sunny 69 cool 70 normal FALSE yes
rainy 75 mild 80 normal FALSE yes
sunny 75 mild 70 normal TRUE yes
overcast 72 mild 90 high TRUE yes
overcast 81 hot 75 normal FALSE yes
rainy 71 mild 91 high TRUE no"""

BY_COLOUR = ("色泽", {"乌黑": "是", "浅白": "否", "青绿": "是"})
BY_TEXTURE = ("色泽", {"乌黑": ("纹理", {"清晰": "否", "稍糊": "是"}), "青绿": "是"})


def test_watermelon_gains():
    gains = root_gains(typed_out(HEADER + TRAINING + VALIDATION))
    assert round(gains.entropy, 3) == 0.998
    assert round(gains.features["纹理"].gain, 3) == 0.381
    assert round(gains.features["纹理"].gain_ratio, 3) == 0.263
    assert round(gains.gini - gains.features["纹理"].gini_decrease, 3) == 0.277


@pytest.mark.parametrize(
    ("prune", "right", "sunken", "slightly_sunken"),
    [
        ("none", 3, BY_COLOUR, ("根蒂", {"稍蜷": BY_TEXTURE, "蜷缩": "否"})),
        ("validation", 5, "是", "是"),
        ("rep", 5, "是", "是"),
        ("rep-strict", 5, "是", ("根蒂", {"稍蜷": "是", "蜷缩": "否"})),
    ],
)
def test_watermelon_pruning(prune, right, sunken, slightly_sunken):
    training, validation = typed_out(HEADER + TRAINING, "是"), typed_out(HEADER + VALIDATION)
    tree = tree_of(training, validation, algorithm="id3", prune=prune)
    assert outline(tree) == ("脐部", {"凹陷": sunken, "平坦": "否", "稍凹": slightly_sunken})
    assert correct(tree, validation).sum() == right


@pytest.mark.parametrize("seed", range(3))
def test_incomes_give_one_range_by_default(seed):
    incomes = [60, 70, 75, 85, 90, 95, 100, 120, 125, 220]
    labels = ["yes" if income in (85, 90, 95) else "no" for income in incomes]
    assert outline(tree_of(dataset(labels, income=incomes), seed=seed)) == (
        "income",
        {"le 97.5": ("income", {"le 80.0": "no", "gt 80.0": "yes"}), "gt 97.5": "no"},
    )


@pytest.mark.parametrize(
    ("kept", "by_humidity"),
    [
        ((0, 1, 3, 5, 6), {"le 77.5": "yes", "gt 77.5": "no"}),
        ((0, 2, 4, 5, 6), {"normal": "yes", "high": "no"}),
    ],
)
def test_weather_with_c45(kept, by_humidity):
    rows = [" ".join(line.split()[i] for i in kept) for line in WEATHER.strip().splitlines()]
    data = typed_out("\n".join(["outlook temperature humidity windy play", *rows]))
    tree = tree_of(data, algorithm="c45")
    assert tree.leaf_count == 5
    assert outline(tree) == (
        "outlook",
        {
            "overcast": "yes",
            "rainy": ("windy", {"FALSE": "yes", "TRUE": "no"}),
            "sunny": ("humidity", by_humidity),
        },
    )
    assert tree.verdict({"outlook": "foggy"}) == "yes"
