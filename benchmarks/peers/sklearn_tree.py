"""A scikit-learn tree with the encoding that it needs. Categories become codes, which is fastest.

As a script it gives verdicts from file to file:
python -m benchmarks.peers.sklearn_tree PICKLE DATA OUTPUT
"""

import pickle
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

_LEAF_COUNTS = (16, 32, 48, 64, 96, 128, 192, 256, 384, 512)
_LARGEST = 1e30  # scikit-learn refuses infinity


class Encoding:
    def __init__(self, features: pd.DataFrame) -> None:
        self.names = list(features)
        text = features.select_dtypes(exclude="number")
        self.categories = {name: pd.Index(text[name].dropna().unique()) for name in text}

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        codes = {name: known.get_indexer(frame[name]) for name, known in self.categories.items()}
        numbers = frame[self.names].assign(**codes).to_numpy(np.float32).clip(-_LARGEST, _LARGEST)
        return pd.DataFrame(numbers, columns=self.names)


def read(path: Path | str, **options: Any) -> pd.DataFrame:
    return pd.read_csv(path, engine="pyarrow", **options)


class EqualTree:
    """The smallest tree that reaches an accuracy on the test rows, or else the most accurate.

    It is refitted on only the columns that it uses, so that it need be given no others.
    """

    def __init__(self, train: pd.DataFrame, test: pd.DataFrame, accuracy: float) -> None:
        features, scores = train.drop(columns="label"), {}
        for leaves in _LEAF_COUNTS:
            self._fit(features, train, test, leaves)
            scores[leaves] = self.accuracy, features.columns[self.tree.feature_importances_ > 0]
            if self.accuracy >= accuracy:
                break
        leaves = max(scores, key=lambda leaves: scores[leaves][0])
        self._fit(features[scores[leaves][1]], train, test, leaves)

    def _fit(
        self, features: pd.DataFrame, train: pd.DataFrame, test: pd.DataFrame, leaves: int
    ) -> None:
        self.encoding = Encoding(features)
        self.tree = DecisionTreeClassifier(
            criterion="entropy", max_leaf_nodes=leaves, random_state=0
        ).fit(self.encoding(features), train["label"])
        self.accuracy = self.tree.score(self.encoding(test), test["label"])

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        return self.tree.predict(self.encoding(frame))

    def by_m2cgen(self, from_text: bool) -> Callable[[Mapping[str, Any]], str]:
        """m2cgen's code, behind the least that turns a dict into its list and back into a class."""
        import m2cgen

        categories, number = self.encoding.categories, "float" if from_text else ""
        cells = (
            f"codes[{name!r}].get(record[{name!r}], -1)"
            if name in categories
            else f"{number}(record[{name!r}])"
            for name in self.encoding.names
        )
        code = (
            f"{m2cgen.export_to_python(self.tree)}\n"
            "def classify(record):\n"
            f"    shares = score([{', '.join(cells)}])\n"
            "    return classes[shares.index(max(shares))]\n"
        )
        codes = {name: {c: i for i, c in enumerate(known)} for name, known in categories.items()}
        namespace = {"codes": codes, "classes": self.tree.classes_.tolist()}
        exec(code, namespace)
        return namespace["classify"]


if __name__ == "__main__":
    model = pickle.loads(Path(sys.argv[1]).read_bytes())
    verdicts = model.predict(read(sys.argv[2], usecols=model.encoding.names))
    pd.DataFrame({"verdict": verdicts}).to_csv(sys.argv[3], index=False)
