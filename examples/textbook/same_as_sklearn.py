"""On generated numbers with no ties, the tree and its pruning path are scikit-learn's."""

import numpy as np
from sklearn.metrics import rand_score
from sklearn.tree import DecisionTreeClassifier

from rulegen import RuleTreeClassifier

rng = np.random.default_rng(0)
X = rng.uniform(-3, 3, (500, 3)).astype(np.float32)  # scikit-learn rounds to float32
y = np.sin(X).sum(axis=1) + rng.normal(0, 0.5, len(X)) > 0
weights = rng.integers(10_000, 30_000, len(X))  # so that no two splits are equally good

models = RuleTreeClassifier(), DecisionTreeClassifier()
leaves = [model.fit(X, y, weights).apply(X) for model in models]
ours, theirs = (model.cost_complexity_pruning_path(X, y, weights).ccp_alphas for model in models)

print("leaves:", *(model.get_n_leaves() for model in models))
print("the same rows share a leaf:", rand_score(*leaves) == 1)
print(f"the same {len(ours)} alphas:", np.allclose(ours, theirs, rtol=1e-6, atol=0))
