"""Sigma rules beyond SQLite: in a second engine, in other backends' queries, in SIEM schemas."""

import json
import random
import re
import sqlite3
from collections import defaultdict
from dataclasses import replace

import pytest
import yaml

import rulegen
from rulegen.errors import InputError
from rulegen.model import Alerts, Feature, NumberSet, Rule, Subnets
from rulegen.model.values import key_text
from rulegen.render import render
from rulegen.render.options import SIEMS, ExportOptions
from rulegen.render.targets.sigma import ASIM_PIPELINE, SPLUNK_PIPELINE
from rulegen.render.targets.sigma.schemas import SCHEMAS
from tests.support import models, written
from tests.support.alerts import alerting_policy, alerting_records, slow_alerts
from tests.support.commands import run
from tests.support.conditions import above, one_of
from tests.support.data import FLOWS, ROOT, public_file
from tests.support.engines import sigma
from tests.support.engines.targets import verdicts_of_matches
from tests.support.policies import policy

ZEEK_TYPES = {
    **{"ts": "time", "uid": "string", "id.orig_h": "addr", "id.orig_p": "port"},
    **{"id.resp_h": "addr", "id.resp_p": "port", "proto": "enum", "service": "string"},
    **{"duration": "interval", "orig_bytes": "count", "conn_state": "string"},
}
ALLOW_LIST = """
rules:
  - id: our-scanner
    if:
      - {feature: id.orig_h, cidr: [10.0.1.0/24, 10.0.2.0/24]}
      - {feature: id.resp_p, in: [23, 4444]}
    then: benign
"""


def zeek_log(path, flow):
    """A generated conn log, as Zeek writes it. `flow` gives the last six cells of a row."""
    rng = random.Random(path.name)
    header = [
        *("#separator \\x09", "#set_separator\t,", "#empty_field\t(empty)", "#unset_field\t-"),
        *("#path\tconn", "#open\t2026-03-01-00-00-00"),
        *("\t".join(["#fields", *ZEEK_TYPES]), "\t".join(["#types", *ZEEK_TYPES.values()])),
    ]
    rows = [
        [
            *(1_772_323_200.5 + 7 * n, f"C{rng.getrandbits(60):x}", f"10.0.{n % 4}.{n % 9}"),
            *(rng.randrange(32_768, 61_000), f"198.51.100.{n % 50}", *flow(rng)),
        ]
        for n in range(400)
    ]
    path.write_text("\n".join([*header, *("\t".join(map(str, row)) for row in rows)]) + "\n")
    return path


def ordinary(rng):
    if rng.random() < 0.3:
        return rng.choice([4444, 23]), "tcp", "-", round(rng.uniform(3, 9), 3), 80, "SF"
    return 443, "tcp", rng.choice(["ssl", "-"]), round(rng.uniform(0.1, 9), 3), 80, "SF"


def attack(rng):
    return rng.choice([4444, 23]), "tcp", "-", round(rng.uniform(0.1, 2), 3), 80, "SF"


@pytest.fixture(scope="module")
def zeek(tmp_path_factory):
    """A folder with a policy from raw Zeek logs, and an allow-list."""
    folder = tmp_path_factory.mktemp("zeek")
    (folder / "allow.yaml").write_text(ALLOW_LIST)
    logs = {"benign": ordinary, "c2": attack}
    data = [f"{name}={zeek_log(folder / f'{name}.log', flow)}" for name, flow in logs.items()]
    run("train", *data, "-o", folder / "policy")
    return folder


def exported(zeek, folder, *options):
    options = ("--overrides", zeek / "allow.yaml", "-o", folder, *options)
    said = run("export", zeek / "policy", "--format", "sigma", *options).stderr
    assert ("add --field-map" in said) != ("--field-map" in options)
    return folder


def test_a_zeek_policy_is_for_zeeks_conn_log(zeek, tmp_path):
    files = {path.name: path.read_text() for path in exported(zeek, tmp_path).iterdir()}
    assert sigma.issues(files) == set()
    for document in map(yaml.safe_load, files.values()):
        assert document["logsource"] == {"product": "zeek", "service": "conn"}
        assert str(document["date"]) == "2026-03-01"
    for query in sigma.sigma_convert("-t", "lucene", "-p", "ecs_zeek_beats", tmp_path):
        assert query.startswith("event.dataset:zeek.conn AND")


def duration_bound(zeek, ticks):
    (bound,) = {
        condition.le
        for rule in rulegen.load(zeek / "policy")
        for condition in rule.conditions
        if condition.feature == "duration"
    }
    return round(bound * ticks)


def test_the_map_for_filebeat_gives_its_data_set_names_and_nanoseconds(zeek, tmp_path):
    exported(zeek, tmp_path, "--field-map", "ecs_zeek_beats")
    queries = sigma.sigma_convert("-t", "lucene", "-p", "ecs_zeek_beats", tmp_path)
    for query in queries:
        assert query.startswith("event.dataset:zeek.connection AND")
        assert f"event.duration:<={duration_bound(zeek, 10**9)}" in query
    named = set(re.findall(r"([a-z_.]+):", " ".join(queries))) - {"_exists_", "event.dataset"}
    assert {"destination.port", "source.ip"} < named <= set(SCHEMAS[SIEMS[0]].fields.values())


def test_the_map_for_splunk_gives_the_data_model_and_its_names(zeek, tmp_path):
    pipeline = exported(zeek, tmp_path, "--field-map", "splunk_cim") / SPLUNK_PIPELINE
    options = ("-t", "splunk", "-f", "data_model", "-p", pipeline, "-p", "splunk_cim")
    for query in sigma.sigma_convert(*options, tmp_path):
        assert "from datamodel=Network_Traffic.All_Traffic where" in query
        assert f"All_Traffic.duration<={duration_bound(zeek, 1000) / 1000:g}" in query
        assert 'All_Traffic.src_ip="10.0.1.0/24"' in query
        assert "All_Traffic.dest_port=" in query


def test_splunk_searches_the_events_for_what_its_data_model_lacks(tmp_path):
    features = [Feature("conn_state", "category"), Feature("id.resp_p", "number")]
    rules = policy(features, Rule((one_of("conn_state", "S0"), above("id.resp_p", 9)), "scan"))
    rulegen.export(rules, "sigma", field_map="splunk_cim", output=tmp_path)
    options = ("-t", "splunk", "-p", tmp_path / SPLUNK_PIPELINE, "-p", "splunk_cim")
    assert sigma.sigma_convert(*options, tmp_path) == [
        'tag="network" tag="communicate" conn_state="S0" dest_port>9'
    ]


@pytest.mark.parametrize(
    ("siem", "backend", "data_set"),
    [
        ("ecs_zeek_beats", "lucene", "event.dataset:zeek.connection AND"),
        ("splunk_cim", "splunk", 'tag="network" tag="communicate"'),
        ("sentinel_asim", "kusto", "_Im_NetworkSession\n| where"),
    ],
)
def test_real_zeek_logs_become_queries_at_once_or_as_the_refusal_says(
    siem, backend, data_set, tmp_path
):
    logs = {"scan": "port-scan", "brute": "ssh-brute-force", "benign": "office"}
    data = [f"{name}={public_file(f'zeek/{log}.conn.log')}" for name, log in logs.items()]
    try:
        rulegen.export(rulegen.train(data).rules, "sigma", field_map=siem, output=tmp_path)
    except InputError as refusal:
        rules = rulegen.train(data, drop=re.findall(r"--drop (\w+)", str(refusal))).rules
        rulegen.export(rules, "sigma", field_map=siem, output=tmp_path)
    pipelines = [option for path in tmp_path.glob("*.yaml") for option in ("-p", path)]
    queries = sigma.sigma_convert("-t", backend, *pipelines, "-p", siem, tmp_path)
    assert len(queries) >= 2
    assert all(data_set in query or "All_Traffic." in query for query in queries)


def test_a_column_that_the_schema_lacks_is_named_with_all_that_must_be_dropped(caplog):
    names = ("id.resp_p", "orig_bytes", "resp_bytes", "orig_ip_bytes")
    rule = Rule((above("orig_bytes", 9), above("orig_ip_bytes", 9)), "scan")
    rules = policy([Feature(name, "number") for name in names], rule)
    with pytest.raises(InputError, match=r"Filebeat.* --drop orig_bytes --drop resp_bytes\."):
        rulegen.export(rules, "sigma", field_map="ecs_zeek_beats")
    files = rulegen.export(rules, "sigma", field_map="sentinel_asim")
    assert "must keep orig_ip_bytes" in files[ASIM_PIPELINE]
    assert "train again with --drop orig_ip_bytes." in caplog.text


def test_splunk_heeds_letter_case_where_it_counts(tmp_path):
    features = [Feature("history", "category"), Feature("id.resp_p", "number")]
    rules = policy(features, Rule((one_of("history", "ShR", "^h", negated=True),), "scan"))
    rulegen.export(rules, "sigma", field_map="splunk_cim", output=tmp_path)
    options = ("-t", "splunk", "-p", tmp_path / SPLUNK_PIPELINE, "-p", "splunk_cim")
    (query,) = sigma.sigma_convert(*options, tmp_path)
    assert 'NOT (history=CASE(ShR) OR history=CASE(^h) OR history="-")' in query


def test_the_map_for_sentinel_gives_queries_that_microsofts_parser_accepts(zeek, tmp_path):
    exported(zeek, tmp_path / "learned", "--field-map", "sentinel_asim")
    features = [Feature(name, "category") for name in ("history", "conn_state")]
    features.append(Feature("id.resp_p", "number"))
    ports = NumberSet(feature="id.resp_p", values=(22.0, 23.0), missing=False)
    rules = [
        Rule((ports, one_of("history", "S"), one_of("conn_state", "REJ")), "scan"),
        Rule((one_of("history", "ShAD", "^h", missing=True),), "c2"),
    ]
    rulegen.export(
        policy(features, *rules), "sigma", field_map="sentinel_asim", output=tmp_path / "written"
    )
    options = ("-t", "kusto", "-p", "sentinel_asim")
    assert sigma.sigma_convert(*options, tmp_path / "learned")[0].startswith("imNetworkSession\n")
    queries = sigma.sigma_convert(*options, "-p", tmp_path / "written" / ASIM_PIPELINE, tmp_path)
    assert all(query.startswith("_Im_NetworkSession\n| where") for query in queries)
    assert f"NetworkDuration <= {duration_bound(zeek, 1000)}" in "".join(queries)
    assert 'NetworkConnectionHistory matches regex "^(ShAD|\\\\^h)$"' in "".join(queries)
    assert 'NetworkConnectionHistory matches regex "^(S)$"' in "".join(queries)
    assert 'EventOriginalResultDetails =~ "Connection attempt rejected"' in "".join(queries)

    # The backend ships the table as Microsoft documents it.
    from sigma.pipelines.sentinelasim import tables

    documented = tables.SENTINEL_ASIM_COMMON_FIELDS["COMMON"]
    documented = documented | tables.SENTINEL_ASIM_TABLES["imNetworkSession"]
    columns = {
        name: {"Integer": "int", "Long": "long"}.get(documented[name]["data_type"], "string")
        for name in SCHEMAS["sentinel_asim"].fields.values()
    }
    wrong = '_Im_NetworkSession | where DstPortNumber in~ ("22", "23")'
    *errors, caught = sigma.kusto_errors([*queries, wrong], "_Im_NetworkSession", columns)
    assert errors == [[]] * len(queries)
    assert caught


def test_kusto_queries_have_the_fields_types_with_no_field_map():
    demo = rulegen.train(FLOWS, categorical="dst_port", drop="service").rules
    assert any("dst_port" in rule.by_feature for rule in demo.rules)
    queries = [f"flows | where {q}" for _, q in sigma.convert(render(demo, "sigma"), "kusto")]
    columns = {f.name: "real" if f.type == "number" else "string" for f in demo.schema.features}
    errors = sigma.kusto_errors(queries, "flows", columns | {"dst_port": "int"})
    assert errors == [[]] * len(queries)


def assert_tenzir_agrees(policies, records, folder):
    """All the policies' rules run at once, since Tenzir is slow to start."""
    lines = (json.dumps({"n": n, **record}) for n, record in enumerate(records))
    (folder / "events.json").write_text("\n".join(lines))
    files = {
        f"{at}_{name}": re.sub(r"(?m)^id: .*\n", "", text)
        for at, each in enumerate(policies)
        for name, text in render(each, "sigma").items()
    }
    matches = defaultdict(list)
    for rule, n in sigma.tenzir_matches(files, 'from_file "events.json" { read_ndjson }', folder):
        matches[rule["fingerprint"]].append((rule["verdict"], [n]))
    for each in policies:
        found = verdicts_of_matches(each, len(records), matches[each.fingerprint])
        wrong = [r for r, verdict in zip(records, found, strict=True) if verdict != each.verdict(r)]
        assert not wrong, render(each, "text")


def test_tenzir_agrees_on_overlapping_rules_and_missing_values(tmp_path):
    policies = [models.random_rules(seed, most=6) for seed in range(12)]
    finite = [r for r in models.every_record() if "inf" not in str(list(r.values()))]
    assert_tenzir_agrees(policies, finite, tmp_path)


def has_only(kind, feature, ruleset):
    conditions = (*ruleset.schema.where, *(c for rule in ruleset.rules for c in rule.conditions))
    return all(isinstance(c, kind) for c in conditions if c.feature == feature)


@pytest.mark.parametrize("kind", [Subnets, written.Suffixes])
def test_tenzir_agrees_on_the_conditions_that_people_write(kind, tmp_path):
    """A field has one type there: it holds addresses, or text."""
    policies = [p for p in map(written.random_policy, range(150)) if has_only(kind, "host", p)]
    # Tenzir, unlike rulegen, takes IPv4 addresses to be part of ::/0.
    policies = [p for p in policies if "::/0" not in render(p, "yaml")][:15]
    records = [
        record
        for record in written.every_record()[::7]
        if kind is Subnets or not re.fullmatch(r"[0-9a-fA-F:.]+", record["host"] or "")
        # It also reads these as an address and as text.
        if record["host"] != "010.0.0.1" and abs(record["port"] or 0) != 5e-324
    ]
    assert len(policies) == 15
    assert_tenzir_agrees(policies, records, tmp_path)


def flagged_by_apply(model, data):
    verdicts = rulegen.load(model).predict(data)
    return {(n, verdict) for n, verdict in enumerate(verdicts) if verdict.lower() != "benign"}


def test_tenzir_flags_the_rows_of_the_example_that_apply_does(tmp_path):
    run("train", FLOWS, "--overrides", ROOT / "examples/overrides.yaml", "-o", tmp_path / "out")
    reading = f'from_file "{FLOWS}" {{ read_csv }} | enumerate n'
    files = rulegen.export(tmp_path / "out", "sigma")
    found = {(n, rule["verdict"]) for rule, n in sigma.tenzir_matches(files, reading, tmp_path)}
    assert found == flagged_by_apply(tmp_path / "out", FLOWS)
    assert len(found) > 500


def test_tenzir_flags_the_rows_of_a_real_zeek_log_that_apply_does(tmp_path):
    labelled = public_file("iot-23/capture-34-1.conn.log.labeled")
    run("train", labelled, "-o", tmp_path / "out")
    log = public_file("zeek/conn.json.log")
    reading = f'from_file "{log}" {{ read_ndjson }} | enumerate n'
    files = rulegen.export(tmp_path / "out", "sigma")
    found = {(n, rule["verdict"]) for rule, n in sigma.tenzir_matches(files, reading, tmp_path)}
    assert found == flagged_by_apply(tmp_path / "out", log)
    assert found


def table_of(records):
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE logs ({', '.join(records[0])})")
    marks = ", ".join("?" * len(records[0]))
    database.executemany(f"INSERT INTO logs VALUES ({marks})", [[*r.values()] for r in records])
    return database


@pytest.mark.parametrize("seed", range(25))
def test_spl2_keeps_the_meaning_without_brackets_and_over_nulls(seed):
    """SQLite stands in for Splunk: its WHERE also binds AND first, and has the same nulls."""
    rules, records = models.random_rules(seed, most=7), models.every_record()
    overrides = tuple(replace(rule, override=True) for rule in rules.rules[: seed % 3])
    rules = replace(rules, rules=overrides + rules.rules[len(overrides) :])
    database, matches = table_of(records), []
    for rule, query in sigma.convert(render(rules, "sigma"), "splunk_spl2"):
        rows = database.execute(query.replace("FROM main", "SELECT rowid - 1 FROM logs"))
        matches.append((rule.custom_attributes["rulegen"]["verdict"], [n for (n,) in rows]))
    database.close()
    assert verdicts_of_matches(rules, len(records), matches) == list(map(rules.verdict, records))


def test_correlations_raise_at_least_our_alerts_and_respect_the_allow_list():
    rules = alerting_policy()
    records = [
        r for r in alerting_records() if None not in (r["ts"], r["src"], r["dst"], r["port"])
    ]
    files = render(rules, "sigma", ExportOptions(alerts=True))
    assert sigma.issues(files) == set()
    database, raised = table_of(records), defaultdict(list)
    for rule, query in sigma.convert(
        files, "sqlite", timestamp_field="ts", timestamp_format="unix"
    ):
        for keys, time in database.execute(f"SELECT group_keys, occurrence_time FROM ({query})"):
            key = {name: key_text(value) for name, value in json.loads(keys).items()}
            raised[rule.custom_attributes["rulegen"]["rule"]].append((key, time))
    database.close()
    ours, by_id = slow_alerts(rules, records), {rule.id: rule for rule in rules.rules}
    assert {alert["rule"] for alert in ours} == {rule.id for rule in rules.alerting}
    for alert in ours:
        end = alert["start"] + rules.threshold(by_id[alert["rule"]]).every
        # The backend folds the letter case of keys.
        keys = {(name, alert[name] and alert[name].lower()) for name in rules.alert_keys}
        times = [time for key, time in raised[alert["rule"]] if key.items() <= keys]
        assert any(alert["start"] <= time < end for time in times)
    assert all(key.get("src") != "10.0.0.9" for each in raised.values() for key, _ in each)


@pytest.mark.parametrize("seed", range(15))
def test_a_correlation_counts_exactly_its_rules_hits(seed):
    """An earlier rival takes no hit from a row that a still earlier rule gave the same verdict."""
    rules = replace(models.random_rules(seed, most=9), alerts=Alerts("ts", (), 60))
    records, by_id = models.every_record(), {rule.id: rule for rule in rules.rules}
    files = render(rules, "sigma", ExportOptions(alerts=True))
    counted = {name: text.split("\n---\n")[0] for name, text in files.items()}
    database, hits = table_of(records), dict.fromkeys(by_id, frozenset())
    for rule, query in sigma.convert(counted, "sqlite"):
        rows = database.execute(query.replace("SELECT *", "SELECT rowid - 1"))
        hits[rule.custom_attributes["rulegen"]["rule"]] = {n for (n,) in rows}
    database.close()
    for rule in rules.alerting:
        covered = (rule.matches(r) and rules.verdict(r) == rule.verdict for r in records)
        assert hits[rule.id] == {n for n, is_hit in enumerate(covered) if is_hit}
