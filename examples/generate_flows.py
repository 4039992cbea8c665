"""Write the example tables. Every flow in them is generated; none was captured.

`flows.csv` is a labelled week on a small office network. `new_flows.csv` is a later week, in which
the intruder's beacon has moved to port 443 and a backup job has appeared. Both are thin samples,
with attacks spread over many hosts. `tonight.csv` has no labels: it is every flow of one hour, in
which one host scans, one guesses passwords and one beacons.
"""

import csv
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

COLUMNS = (
    *("timestamp", "src_ip", "src_port", "dst_ip", "dst_port", "proto", "service", "state"),
    *("duration", "src_bytes", "dst_bytes", "packets", "flows_last_minute", "label"),
)
WEEK = timedelta(days=7)


def around(rng, typical, spread=0.6):
    return typical * rng.lognormvariate(0, spread)


def flow(rng, port, service, seconds, sent, received, per_minute, proto="tcp", state="SF"):
    """A flow with about these sizes. As in Zeek, one that got no answer has no duration."""
    sent, received = round(around(rng, sent)), round(around(rng, received))
    return {
        "dst_port": port,
        "proto": proto,
        "service": service,
        "state": state,
        "duration": "-" if state == "S0" else round(around(rng, seconds, 0.9), 3),
        "src_bytes": sent,
        "dst_bytes": received,
        "packets": 1 + (sent + received) // 900 + rng.randint(0, 8 if state == "SF" else 1),
        "flows_last_minute": 1 + round(around(rng, per_minute, 0.5)),
    }


def web(rng):
    port, service = rng.choices([(443, "ssl"), (80, "http"), (8080, "http")], [14, 5, 1])[0]
    state = rng.choices(["SF", "RSTO"], [12, 1])[0]
    return flow(rng, port, service, 2, 900, around(rng, 14_000, 1.2), 14, state=state)


def lookup(rng):
    return flow(rng, 53, "dns", 0.02, 45, 130, 20, proto="udp")


def admin_login(rng):
    return flow(rng, 22, "ssh", 200, 9_000, 40_000, 3)


def call(rng):
    return flow(rng, rng.randint(1_024, 9_000), "-", 90, 200_000, 200_000, 6, proto="udp")


def failed_connection(rng):
    port = rng.choice([80, 443, 445, 631, 8080])
    return flow(rng, port, "-", 0.002, 0, 0, 7, state=rng.choice(["S0", "REJ"]))


def backup(rng):
    return flow(rng, 873, "rsync", 400, 30_000_000, 9_000, 2)


def port_scan(rng):
    port = rng.choice([22, 23, 80, 443, 445, 3389, rng.randint(1, 10_000)])
    return flow(rng, port, "-", 0.001, 0, 0, 90, state=rng.choice(["S0", "S0", "REJ"]))


def password_guess(rng):
    return flow(rng, 22, "ssh", 3, 1_300, 2_100, 35)


def dns_tunnel(rng):
    return flow(rng, 53, "dns", 0.08, 520, 600, 45, proto="udp")


def beacon(rng):
    return flow(rng, 4444, "-", 0.4, 310, 120, 5)


def moved_beacon(rng):
    return flow(rng, 443, "ssl", 0.4, 310, 120, 5)


COMMON = [
    (web, "benign", 480),
    (lookup, "benign", 220),
    (admin_login, "benign", 35),
    (call, "benign", 45),
    (failed_connection, "benign", 40),
    (port_scan, "port_scan", 90),
    (password_guess, "brute_force", 45),
    (dns_tunnel, "dns_tunnel", 30),
]
FIRST_WEEK = [*COMMON, (beacon, "c2", 15)]
LATER_WEEK = [*COMMON, (moved_beacon, "c2", 15), (backup, "benign", 10)]
TONIGHT = [kind for kind in FIRST_WEEK if kind[1] != "dns_tunnel"]
INTRUDERS = {"port_scan": 10, "brute_force": 17, "c2": 21}


def write_flows(path, kinds, start, rows, seed, span=WEEK, hosts=None):
    """With `hosts`, each attack has one source, and the rows have no labels."""
    rng = random.Random(seed)
    with path.open("w", newline="", encoding="utf-8") as file:
        columns = COLUMNS[:-1] if hosts else COLUMNS
        writer = csv.DictWriter(file, columns, lineterminator="\n", extrasaction="ignore")
        writer.writeheader()
        for moment in sorted(start + rng.random() * span for _ in range(rows)):
            [(make, label, _)] = rng.choices(kinds, [share for _, _, share in kinds])
            host = (hosts or {}).get(label) or rng.randint(10, 60 if label == "benign" else 24)
            endpoints = {
                "timestamp": f"{moment:%Y-%m-%dT%H:%M:%SZ}",
                "src_ip": f"10.0.0.{host}",
                "src_port": rng.randint(32_768, 60_999),
                "dst_ip": f"198.51.100.{rng.randint(1, 254)}",
            }
            writer.writerow({**endpoints, **make(rng), "label": label})


def main(folder):
    start = datetime(2026, 3, 2, tzinfo=UTC)
    write_flows(folder / "flows.csv", FIRST_WEEK, start, rows=4_000, seed=1)
    write_flows(folder / "new_flows.csv", LATER_WEEK, start + 4 * WEEK, rows=2_000, seed=2)
    night, hour = start + WEEK + timedelta(hours=22), timedelta(hours=1)
    write_flows(folder / "tonight.csv", TONIGHT, night, 600, seed=3, span=hour, hosts=INTRUDERS)


if __name__ == "__main__":
    main(Path(__file__).parent)
