"""YDF's CART, with its own pruning: python -m benchmarks.peers.ydf_cart TRAIN TEST

It prints the number of leaves, the conditions on their paths, and then each test row's verdict.
"""

import sys

import pandas as pd
import ydf


def leaf_depths(node, depth=0):
    if node.is_leaf:
        return [depth]
    return leaf_depths(node.pos_child, depth + 1) + leaf_depths(node.neg_child, depth + 1)


ydf.verbose(0)
train, test = (pd.read_csv(path, engine="pyarrow") for path in sys.argv[1:3])
model = ydf.CartLearner(label="label", max_depth=-1).train(train)
depths = leaf_depths(model.get_tree(0).root)
print("\n".join(map(str, [len(depths), sum(depths), *model.predict_class(test).tolist()])))
