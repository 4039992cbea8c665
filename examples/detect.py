"""A detection script that embeds rules.py. It needs only the standard library.

    python examples/detect.py out examples/new_flows.csv

It prints an alert, as a line of JSON, for each flow that does not get the default verdict.
"""

import argparse
import csv
import json
import sys
from pathlib import Path

CONTEXT = ("timestamp", "src_ip", "dst_ip", "dst_port")


def main() -> None:
    parser = argparse.ArgumentParser(description="Print an alert for each suspicious flow.")
    parser.add_argument("policy", help="the folder that holds rules.py")
    parser.add_argument("flows", type=Path, help="a CSV file with a header")
    arguments = parser.parse_args()

    # In your own project, copy rules.py beside the script and import it like any other module.
    sys.path.insert(0, arguments.policy)
    import rules

    with arguments.flows.open(newline="", encoding="utf-8-sig") as file:
        flows = csv.DictReader(file)
        for flow in flows:
            try:
                verdict = rules.classify(flow)
            except ValueError as error:
                sys.exit(f"{arguments.flows}, line {flows.line_num}: {error}")
            if verdict != rules.DEFAULT:
                rule, reason = rules.explain(flow)
                context = {name: flow[name] for name in CONTEXT if name in flow}
                print(json.dumps({**context, "verdict": verdict, "rule": rule, "reason": reason}))


if __name__ == "__main__":
    main()
