"""Quinlan's weather table, with names and with numbers: C4.5 finds the same five leaves."""

from pathlib import Path

import rulegen

for name in ("weather_nominal.csv", "weather_numeric.csv"):
    tree = rulegen.train(Path(__file__).with_name(name), algorithm="c45", test_size=0).tree
    print(f"{name}: {tree.leaf_count} leaves\n{tree}")
