import csv

import numpy as np

from tests.support.data import public_file
from tests.support.learning import correct, dataset, tree_of

TEXT_COLUMNS = ("Sex", "Ticket", "Cabin", "Embarked")
NUMBER_COLUMNS = ("Pclass", "Age", "SibSp", "Parch", "Fare")


def test_titanic_with_its_missing_ages_and_its_hundreds_of_tickets():
    with public_file("textbook/titanic_train.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    data = dataset(
        [row["Survived"] for row in rows],
        **{name: [row[name] or None for row in rows] for name in TEXT_COLUMNS},
        **{name: [float(row[name] or "nan") for row in rows] for name in NUMBER_COLUMNS},
    )
    fold = np.arange(len(data)) % 10
    right = [correct(tree_of(data.take(fold != k)), data.take(fold == k)) for k in range(10)]
    assert np.concatenate(right).mean() >= 0.79
