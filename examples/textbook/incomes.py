"""Two splits on one number become one rule, with each threshold between its neighbours."""

from pathlib import Path

import rulegen

print(rulegen.train(Path(__file__).with_name("incomes.csv"), test_size=0).rules)
