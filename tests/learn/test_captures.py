"""Learning from several captures. Every table here is generated."""

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.learn.captures.census import Census
from rulegen.learn.captures.folds import CaptureFolds
from rulegen.learn.captures.learning import _PRICES, _chosen_price
from rulegen.numerics.threads import OnePart
from rulegen.table import read_training
from tests.support.data import FLOWS


def rows(count, label, state, port, size, seed=0, hosts=1):
    """`port` and `size` are a number, or a range to draw from."""
    random = np.random.default_rng(seed)

    def drawn(values):
        return random.integers(*values, count) if isinstance(values, tuple) else [values] * count

    return pl.DataFrame(
        {
            "ts": 1_772_323_200 + random.random(count) * 86_400,
            "src_ip": [f"10.0.0.{host}" for host in random.integers(hosts, size=count)],
            "dst_port": drawn(port),
            "state": state,
            "size": drawn(size),
            "label": label,
        }
    )


def office(seed, count=1500):
    return rows(count, "benign", "SF", 443, (200, 90_000), seed, hosts=30)


def census_of(captures):
    dataset = read_training(captures).dataset
    return Census.of(dataset.schema, OnePart(dataset)), dataset


def test_a_flood_weighs_no_more_than_another_captures_attack():
    flood, logins = rows(20_000, "attack", "OTH", 80, 40), rows(2000, "attack", "RSTR", 22, 900)
    census, dataset = census_of([pl.concat([office(1), flood]), pl.concat([office(2), logins])])
    weights = census.weighed(OnePart(dataset)).part.weights
    of_flood, of_logins = weights[1500:21_500].sum(), weights[-2000:].sum()
    assert of_flood == pytest.approx(of_logins, rel=0.03)
    assert weights.sum() == pytest.approx(9 * (of_flood + of_logins))


def test_a_flood_does_not_make_another_captures_benign_rows_attacks():
    flood, quiet = rows(20_000, "attack", "OTH", 80, 40), rows(400, "benign", "OTH", 80, 40)
    logins = rows(200, "attack", "RSTR", 22, 900)
    captures = [pl.concat([office(1), flood]), pl.concat([office(2), quiet, logins])]
    assert set(rulegen.train(pl.concat(captures)).rules.predict(quiet)) == {"attack"}
    rules = rulegen.train(captures).rules
    assert set(rules.predict(quiet)) == {"benign"}
    assert set(rules.predict(logins)) == {"attack"}


def test_a_shared_attack_loses_only_a_narrow_exception():
    """Size parts the retries from both scans, and so does their one port."""
    scans = [rows(1500, "attack", "S0", (1, 9000), size, seed=size) for size in (40, 44)]
    retries = rows(60, "benign", "S0", 4975, 60)
    rules = rulegen.train([*scans, pl.concat([office(1), retries]), office(2)]).rules
    assert set(rules.predict(retries)) == {"benign"}
    assert (rules.predict(rows(1000, "attack", "S0", (1, 9000), 60)) == "attack").mean() > 0.95


def test_an_exception_does_not_span_a_gap_in_the_attacks_numbers():
    """The scans have few low ports, and benign retries lie between them."""
    scans = [rows(1500, "attack", "S0", (1000, 9000), 40, seed) for seed in (1, 2)]
    low = [rows(50, "attack", "S0", port, 40) for port in (21, 139)]
    scans = [pl.concat([own, *low]) for own in scans]
    retries = pl.concat([rows(60, "benign", "S0", port, 40) for port in (37, 443)])
    rules = rulegen.train([*scans, pl.concat([office(1), retries]), office(2)]).rules
    assert set(rules.predict(retries)) == {"benign"}
    assert (rules.predict(rows(500, "attack", "S0", (50, 400), 40)) == "attack").mean() > 0.9


@pytest.mark.parametrize(("look_alikes", "is_found"), [(5, True), (400, False)])
def test_a_main_rule_spares_no_condition_for_a_few_benign_rows(look_alikes, is_found):
    """Only size parts them from the attack, which is larger on the next network."""
    logins = rows(2000, "attack", "RSTR", 22, (500, 900))
    admins = rows(look_alikes, "benign", "RSTR", 22, 5000)
    busy = rows(60_000, "benign", "SF", (1000, 60_000), (1, 10**7), hosts=30)
    busy = busy.with_columns(state=pl.format("S{}", pl.int_range(pl.len()) % 150))
    rules = rulegen.train([pl.concat([office(1), logins]), pl.concat([busy, admins])]).rules
    verdicts = rules.predict(rows(100, "attack", "RSTR", 22, 8000))
    assert set(verdicts) == {"attack" if is_found else "benign"}


def test_figures_on_captures_left_out_name_the_classes_that_they_lack(tmp_path):
    scans = [rows(500, "scan", "S0", (1, 9000), 40, seed) for seed in (1, 2)]
    logins = rows(500, "guessing", "RSTR", 22, 900)
    captures = [pl.concat([office(n), own]) for n, own in enumerate([*scans, logins])]
    note = rulegen.train(captures, output=tmp_path).summary["captures_left_out"]["note"]
    assert note.startswith("These figures lack 'guessing':")
    assert "These figures lack" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert rulegen.train(captures[:2]).summary["captures_left_out"]["note"] is None


def test_figures_on_captures_left_out_come_from_rules_that_never_saw_them():
    scans = [rows(500, "attack", "S0", (1, 9000), 40, seed) for seed in (1, 2)]
    logins = rows(500, "attack", "RSTR", 22, (200, 90_000))
    result = rulegen.train([pl.concat([office(n), own]) for n, own in enumerate([*scans, logins])])
    assert set(result.rules.predict(logins)) == {"attack"}
    recalls = result.review.left_out_captures.rates("recall")
    assert [round(rate.share) for rate in recalls.values()] == [1, 1, 0]


@pytest.mark.parametrize("cuts", [[2000], [3640], [3990], [1000, 2000, 3000]])
def test_one_table_cut_at_random_gives_the_same_rules(cuts):
    flows = pl.read_csv(FLOWS, null_values="-").sample(fraction=1, shuffle=True, seed=0)
    parts = [flows[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True)]
    assert (
        rulegen.train(parts, test_size=0).rules.rules
        == rulegen.train(flows, test_size=0).rules.rules
    )


def test_a_file_for_each_class_scores_as_one_file_does():
    flows = pl.read_csv(FLOWS, null_values="-")
    one, several = rulegen.train(flows), rulegen.train(flows.partition_by("label"))
    accuracies = [result.summary["held_out"]["accuracy"] for result in (one, several)]
    assert accuracies[1] == pytest.approx(accuracies[0], abs=0.005)


def test_folds_keep_captures_whole_and_else_hosts_or_stretches_of_time():
    scan = rows(900, "scan", "S0", (1, 9000), 40, hosts=40)
    beacon = rows(900, "c2", "SF", 4444, 300).sort("ts")
    census, dataset = census_of([office(1, 900), office(2, 900), office(3, 900), scan, beacon])
    folds = CaptureFolds.of(census, OnePart(dataset), seed=0)
    *offices, of_scan, of_beacon = (folds.groups(dataset) % folds.count).reshape(5, -1)
    assert sorted(tuple(set(own.tolist())) for own in offices) == [(0,), (1,), (2,)]
    by_host = scan.with_columns(fold=of_scan).group_by("src_ip").agg(pl.col("fold").n_unique())
    assert set(by_host["fold"]) == {1}
    assert set(of_scan.tolist()) == set(of_beacon.tolist()) == {0, 1, 2}
    assert np.count_nonzero(np.diff(of_beacon)) == 19


def test_the_price_leaves_the_usual_one_only_when_the_folds_agree():
    usual, costs = list(_PRICES).index(1), np.full((5, len(_PRICES)), 0.1)
    costs[0, 0] = 0
    assert _chosen_price(costs) == usual
    costs[:, 1] = [0.09, 0.091, 0.089, 0.09, 0.092]
    assert _chosen_price(costs) == 1
