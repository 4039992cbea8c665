"""The script that people write today: python -m benchmarks.peers.script TRAIN TEST CODE

It prints the number of leaves, the conditions on their paths, and then each test row's verdict.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import m2cgen
import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier, export_text

STRENGTHS = (0, 1e-5, 3e-5, 1e-4, 3e-4)
sys.setrecursionlimit(10_000)  # m2cgen recurses several times for each level

train, test = (pd.read_csv(path, engine="pyarrow") for path in sys.argv[1:3])
codes, classes = pd.factorize(train.pop("label"))
features = pd.get_dummies(train)
new_features = pd.get_dummies(test).reindex(columns=features.columns, fill_value=0)
X, new_X = (frame.to_numpy(np.float32).clip(-1e30, 1e30) for frame in (features, new_features))
fit_X, unseen_X, fit_y, unseen_y = train_test_split(X, codes, random_state=0)


def tree(strength):
    return DecisionTreeClassifier(criterion="entropy", ccp_alpha=strength, random_state=0)


with ThreadPoolExecutor() as pool:
    scores = list(
        pool.map(lambda s: tree(s).fit(fit_X, fit_y).score(unseen_X, unseen_y), STRENGTHS)
    )
model = tree(STRENGTHS[np.argmax(scores)]).fit(X, codes)
text = export_text(model, feature_names=features.columns, max_depth=model.get_depth())
Path(sys.argv[3]).write_text(f"{text}\n{m2cgen.export_to_python(model)}")

depths = model.tree_.compute_node_depths()[model.tree_.children_left < 0] - 1
print("\n".join(map(str, [len(depths), depths.sum(), *classes[model.predict(new_X)].tolist()])))
