"""A detection script that embeds rules.py. It needs only the standard library.

    python examples/detect.py out examples/new_flows.csv

It prints a line of JSON for each flow that does not get the default verdict or, with --alerts,
for each rule, key and window that reaches the policy's threshold.
"""

import argparse
import csv
import json
import sys
from pathlib import Path

CONTEXT = ("timestamp", "src_ip", "dst_ip", "dst_port")


def main() -> None:
    parser = argparse.ArgumentParser(description="Print the suspicious flows, or their alerts.")
    parser.add_argument("policy", help="the folder that holds rules.py")
    parser.add_argument("flows", type=Path, help="a CSV file with a header")
    parser.add_argument("--alerts", action="store_true", help="count flows into alerts")
    arguments = parser.parse_args()

    # In your own project, copy rules.py beside the script and import it like any other module.
    sys.path.insert(0, arguments.policy)
    import rules

    with arguments.flows.open(newline="", encoding="utf-8-sig") as file:
        flows = csv.DictReader(file)
        try:
            for found in rules.alerts(flows) if arguments.alerts else flagged(rules, flows):
                print(json.dumps(found))
        except ValueError as error:
            sys.exit(f"{arguments.flows}, line {flows.line_num}: {error}")


def flagged(rules, flows):
    # `checked` stops a file that has none of the tested fields from passing as all benign.
    for flow in rules.checked(flows):
        verdict = rules.classify(flow)
        if verdict != rules.DEFAULT:
            rule, reason = rules.explain(flow)
            cells = {name: rules.read_cell(flow, name) for name in CONTEXT}
            context = {name: cell for name, cell in cells.items() if cell is not None}
            yield {**context, "verdict": verdict, "rule": rule, "reason": reason}


if __name__ == "__main__":
    main()
