"""Columns under the names that common data sets and sensors give them, with generated values."""

import numpy as np
import polars as pl
import pytest

from rulegen.errors import InputError
from tests.support.tables import left_out, read

SIZE = 400
RNG = np.random.default_rng(0)
CLASSES = RNG.choice(["normal", "dos", "scan"], SIZE, p=[0.6, 0.3, 0.1])
IS_ATTACK = (CLASSES != "normal").astype(int)


def spelt(form, numbers):
    return [form.format(number) for number in numbers]


def by_class(*values):
    return [values[["normal", "dos", "scan"].index(name)] for name in CLASSES]


COUNTER = np.arange(SIZE)
FEW = RNG.integers(1, 9, SIZE)
PORTS = RNG.integers(1024, 65536, SIZE)
MEASURES = RNG.exponential(5, SIZE)
EPOCHS = 1.6e9 + COUNTER * 1.5
IPS = spelt("10.0.0.{}", FEW)

LEAKS = [
    (
        "id",
        COUNTER,
        "id, ID, pkSeqID, Unnamed: 0, No., index, flow_id, pcap_cnt, PassengerId, 编号",
    ),
    ("id", COUNTER + 1, "record, counter, S.No, seq_no"),
    ("id", spelt("C{:x}q", COUNTER), "uid, community_id, session_uuid, Flow ID"),
    ("id", spelt("10.0.0.1-10.0.0.2-{}-80-6", FEW), "Flow ID"),
    ("address", IPS, "Src IP, id.resp_h, saddr, DstAddr, IPV4_SRC_ADDR, sa, Destination, peer"),
    ("address", spelt("fe80::{}", FEW), "dest_ip, neighbour"),
    ("address", spelt("08:00:27:00:00:0{}", FEW), "smac, orig_l2_addr"),
    ("address", spelt("08:00:27:00:00:0{}:08:00:27:00:00:01:08:00", FEW), "MAC"),
    ("address", spelt("10.0.0.{}:443:X1", FEW), "dst"),
    ("address", FEW + 3232235520, "src_ip, Source IP, ip.dst, dstip, src_ip_int"),
    ("address", spelt("EXT_{}", FEW), "Src IP Addr, source.address, src_host, srcname"),
    ("source port", PORTS, "Src Port, Source Port, sport, Sport, id.orig_p, L4_SRC_PORT, Src Pt"),
    (
        "source port",
        PORTS,
        "tcp.srcport, NAT Source Port, sp, SPT, sourceTransportPort, client.port",
    ),
    ("source port", PORTS, "_source.source.port, layers.udp.srcport, network_src_port"),
    ("clock time", EPOCHS, "t, ts, stime, Ltime, Timestamp, time, frame.time_epoch, flow.start"),
    ("clock time", EPOCHS * 1000, "FLOW_START_MILLISECONDS, bidirectional_first_seen_ms"),
    ("clock time", COUNTER * 1.5, "ts, StartTime, FIRST_SWITCHED, frame.time_relative"),
    ("clock time", spelt("2011/08/10 09:46:0{}.04", FEW), "StartTime, Date first seen, when"),
    ("clock time", spelt("7/7/2017 3:3{}", FEW), "Timestamp"),
    ("clock time", spelt("0{}-Apr-19", FEW), "date"),
    ("clock time", spelt("Dec  {}, 2021 10:00:01.5 UTC", FEW), "frame.time"),
    ("clock time", spelt("12:30:0{}", FEW), "time"),
    ("clock time", EPOCHS, "session_start_time, export_time, report_ts, media_time, exported"),
    ("clock time", COUNTER * 1.5, "t_rel, timestamp_s, start, clock, flowStartSysUpTime"),
    ("id", COUNTER + 9000, "event_counter, export_seq, entry_num, frame_num"),
    ("id", PORTS, "xid, icmp.ident"),
    ("address", FEW + 3232235520, "src, id.orig_h"),
    ("address", spelt("172.1{}", FEW), "src_prefix, dst_net"),
    ("address", spelt("080027aabb0{}", FEW), "mac, bssid"),
    ("sensor", spelt("XG{}", FEW), "device_name, interface-id, syslog_host"),
    ("sensor", FEW, "account-id, sensor_id, tz"),
    ("second label", CLASSES, "attack_cat, Attack, type, category, Attack_type, class, whatever"),
    ("second label", by_class("-", "DDoS", "PortScan"), "detailed-label, attackType, category"),
    ("second label", by_class(0, 1, 2), "attack_id, Label_encoded, class, multi_label"),
    ("second label", IS_ATTACK, "attack, is_malicious, binary_label, target"),
    ("second label", by_class("allow", "deny", "deny"), "action"),
    ("second label", FEW + 10, "difficulty, difficulty_level"),
    ("free text", spelt("GET /page/{}", COUNTER), "Info, payload"),
]

HONEST = [
    (PORTS, "counter, record, t"),
    (by_class(443, 80, 23), "Dst Port, dsport, dport, id.resp_p, L4_DST_PORT, dest_port, port"),
    (by_class(1, 30, 9), "ct_src_dport_ltm, ct_dst_sport_ltm, dst_host_count, N_IN_Conn_P_SrcIP"),
    (by_class(1, 30, 9), "unique_src_ports, src_host, vlan_id, icmp_type, type, failed_attacks"),
    (by_class("tcp", "udp", "icmp"), "protocol, protocol_type, type, state, transport, sport"),
    (np.where(FEW + IS_ATTACK * 4 > 6, "high", "normal"), "priority, status"),
    (MEASURES, "dst_host_same_src_port_rate, duration, Flow IAT Mean, time, response_time"),
    (MEASURES + IS_ATTACK * 99, "anomaly_score, class, Verdict, target, grid, valid, attack"),
    (COUNTER, "x, bytes, orig_ip_bytes, paid, rule"),
    (EPOCHS, "FLOW_DURATION_MICROSECONDS, Idle Max, stcpb, total_bytes, Fwd IAT Total, packets"),
    (IS_ATTACK, "is_sm_ips_ports, land, local_orig, same_ip, urgent"),
    (FEW, "id, class, category, flow_label, event_id, attack_type"),
    (spelt("00:00:0{}", FEW), "duration"),
    (spelt("1.2.{}.4", FEW), "version, firmware, snmp_oid"),
    (np.arange(SIZE) + 5000, "id.resp_p, dpt, dp, Dst Pt"),
    (RNG.integers(101_000, 101_400, SIZE), "barometer"),
    (RNG.integers(1, 150, SIZE), "CAN_ID, function_id"),
    (by_class(9, 60, 30), "longest_label, src_prefix, src, first, record_num, dst_port_number"),
    (spelt("ab:" * 19 + "0{}", FEW), "tls.fingerprint"),
    (MEASURES, "start, last, tcp.time_relative, src_net_rate"),
    (EPOCHS, "tcprtt, fiat, flowiatmax, rtt_first, idle_time"),
]


def table_with(name, values, **options):
    frame = pl.DataFrame({name: values, "size": FEW, "label": IS_ATTACK})
    return read(frame, **options)


@pytest.mark.parametrize(("kind", "values", "names"), LEAKS, ids=[names for *_, names in LEAKS])
def test_a_leak_is_left_out_with_its_reason(kind, values, names):
    for name in names.split(", "):
        notices = [n for n in table_with(name, values).notices if n.kind == "left-out"]
        assert [(notice.column, kind in notice.message) for notice in notices] == [(name, True)]


@pytest.mark.parametrize(("values", "names"), HONEST, ids=[names for _, names in HONEST])
def test_an_honest_column_stays_however_predictive(values, names):
    assert [name for name in names.split(", ") if left_out(table_with(name, values))] == []


def test_an_unnamed_first_column_is_left_out(tmp_path):
    pl.DataFrame({"x": FEW, "label": CLASSES}).to_pandas().to_csv(tmp_path / "flows.csv")
    assert left_out(read(tmp_path / "flows.csv")) == ["column_1"]
    assert left_out(read(np.column_stack([COUNTER, FEW, IS_ATTACK]))) == ["column_1"]


def test_keep_brings_a_column_back_as_a_shortcut_and_drop_leaves_one_out():
    table = table_with("sport", PORTS, keep=["SPORT"], drop=["size"])
    assert list(table.dataset.schema.by_name) == ["sport"]
    assert "source port" in table.columns[0].shortcut


@pytest.mark.parametrize("values", [by_class("tcp", "udp", "udp"), MEASURES + IS_ATTACK * 99])
def test_a_column_that_decides_alone_gets_a_warning(values):
    notices = table_with("x", values).notices
    assert [(notice.kind, notice.column) for notice in notices] == [("decides-alone", "x")]


def test_likely_shortcuts_are_kept_and_marked():
    marked = [
        "sttl",
        "MIN_TTL",
        "ip.ttl",
        "Init_Win_bytes_backward",
        "TCP_WIN_MAX_IN",
        "swin",
        "stcpb",
        "tcp.seq",
    ]
    plain = [
        "throttle",
        "bottleneck",
        "darwin",
        "flow_in_bytes",
        "input_tls",
        "ACK Flag Count",
        "ack",
        "sequence_gaps",
    ]
    table = read(pl.DataFrame(dict.fromkeys(marked + plain, FEW) | {"label": CLASSES}))
    assert [column.name for column in table.columns if column.shortcut] == marked
    assert left_out(table) == []


def test_only_a_plain_leak_is_judged_from_a_sample(monkeypatch):
    monkeypatch.setattr("rulegen.table.survey.columns._ROWS_AT_ONCE", 100)
    monkeypatch.setattr("rulegen.table.survey.table._SAMPLE_TEXTS", 50)
    sites = spelt("site{}", COUNTER % 150)
    table = read(pl.DataFrame({"uid": spelt("C{}", COUNTER), "site": sites, "label": CLASSES}))
    assert [(c.role, c.distinct) for c in table.columns[:2]] == [
        ("left out", None),
        ("feature", 150),
    ]


def test_keep_is_not_offered_for_a_column_with_no_values():
    table = read(pl.DataFrame({"note": ["", "-"], "n": [0, 1], "label": ["a", "b"]}))
    assert "Left out 'note': it has no values." in [notice.message for notice in table.notices]


ROWS = np.arange(3000)
NOISE = {"size": RNG.integers(40, 1500, len(ROWS)), "label": RNG.integers(0, 2, len(ROWS))}
DRAWN = {
    "uniform": RNG.integers(1000, 4000, len(ROWS)),
    "uniform and sparse": RNG.integers(0, 60_000, len(ROWS)),
    "uniform and crowded": RNG.integers(5000, 5800, len(ROWS)),
    "skewed": RNG.lognormal(8, 2, len(ROWS)).round(),
    "bell": RNG.normal(50_000, 900, len(ROWS)).round(),
    "any 32 bits": RNG.integers(0, 2**32, len(ROWS)),
    "spans": RNG.exponential(3, len(ROWS)),
}
TELLING = {
    "counter": (ROWS + 7, "row counter"),
    "offset counter": (ROWS // 2 + 52_000, "row counter"),
    "stepped counter": (ROWS * 4 + 9000, "row counter"),
    "sampled counter": (RNG.choice(12_000, len(ROWS), replace=False), "row counter"),
    "two captures' counters": (ROWS + np.where(ROWS < 1000, 10**5, 10**7), "row counter"),
    "serials with gaps": (RNG.integers(0, 900, len(ROWS)).cumsum() + 8 * 10**7, "row counter"),
    "seconds": (RNG.integers(0, 10**6, len(ROWS)) + 1_710_000_000, "clock time"),
    "zero-filled nanoseconds": ((ROWS % 3 > 0) * (ROWS * 10**9 + 16 * 10**17), "clock time"),
    "packed digits": (ROWS // 60 * 100 + ROWS % 60 + 20240506070000, "clock time"),
    "packed text": ([f"20240506T07{n % 60:02}00Z" for n in ROWS], "clock time"),
    "times of day": ([f"07:{n % 60:02}:30" for n in ROWS], "clock time"),
    "web log times": ([f"[06/May/2024:07:{n % 60:02}:00 +0000]" for n in ROWS], "clock time"),
    "vendor prefixes": ([("3c:a8:2a", "00:50:56")[n % 2] for n in ROWS], "address"),
    "networks": ([f"172.20.{n % 7}.x" for n in ROWS], "address"),
    "lists": ([f'["10.1.0.{n % 9}", "fe80::1"]' if n % 4 else "[]" for n in ROWS], "address"),
    "among zeros": ([f"10.1.0.{n % 7}" if n % 50 == 0 else "0" for n in ROWS], "address"),
}


def reasons(values, name="q7z"):
    """The same in any order of the rows."""
    frame = pl.DataFrame({name: values} | NOISE)
    shuffled = frame.sample(fraction=1, shuffle=True, seed=0)
    found, again = (read(own).columns[0].reason for own in (frame, shuffled))
    assert found == again
    return found


@pytest.mark.parametrize("kind", TELLING)
def test_a_leak_shows_in_its_values_under_any_name(kind):
    values, reason = TELLING[kind]
    assert reason in reasons(values)


@pytest.mark.parametrize("kind", DRAWN)
@pytest.mark.parametrize("name", ["q7z", "packet_num", "conn_num", "response_time"])
def test_drawn_numbers_are_no_counter_and_no_clock(kind, name):
    assert reasons(DRAWN[kind], name) is None


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("packet_num", ROWS, "row counter"),
        ("sessionid", RNG.integers(0, 400, len(ROWS)), "row counter"),
        ("QUERY_ID", RNG.integers(0, 65_536, len(ROWS)) * (ROWS % 20 == 0), "row counter"),
        ("rel_time", RNG.exponential(3, len(ROWS)).cumsum(), "clock time"),
        ("time", RNG.uniform(0, 3600, len(ROWS)), "clock time"),
        ("src_ip_octet4", ROWS % 5, "address"),
        ("udp.srcport", [("0.0", "lab-pc", f"{50_000 + n % 9}.0")[n % 3] for n in ROWS], "port"),
        ("devname", [("fw1", "fw2")[n % 2] for n in ROWS], "sensor"),
        ("note", np.where(NOISE["label"], np.where(ROWS % 2, "DoS", "Port scan"), ""), "second"),
    ],
)
def test_a_name_and_its_values_together(name, values, reason):
    assert reason in reasons(values, name)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("dst_port", ROWS + 1),
        ("x", ROWS),
        ("signature_id", RNG.integers(0, 400, len(ROWS)) + 2_000_000),
        ("event_id", RNG.zipf(1.5, len(ROWS)).clip(1, 60) + 4600),
        ("tcp.time_delta", RNG.uniform(0, 5, len(ROWS))),
        ("tls", [f"1.{n % 4}.0" for n in ROWS]),
        ("service", np.where(NOISE["label"], np.where(ROWS % 2, "irc", "ssh"), "-")),
    ],
)
def test_what_only_looks_like_a_leak_stays(name, values):
    assert reasons(values, name) is None


SENDERS, RECEIVERS = spelt("10.0.0.{}", FEW), spelt("192.0.2.{}", FEW[::-1])
SERVICES = by_class(443, 80, 8080)
NAMES = by_class("", "Alpha", "Beta")


@pytest.mark.parametrize(
    ("columns", "leaking"),
    [
        ([SENDERS, PORTS, RECEIVERS, SERVICES, FEW, IS_ATTACK], [1, 2, 3]),
        ([SENDERS, RECEIVERS, FEW, PORTS, SERVICES, IS_ATTACK], [1, 2, 4]),
        ([SENDERS, RECEIVERS, SERVICES, PORTS, MEASURES, IS_ATTACK], [1, 2]),
        ([FEW, EPOCHS, MEASURES, NAMES, IS_ATTACK], [2, 4]),
        ([FEW, MEASURES, IS_ATTACK, CLASSES], [3]),
        ([FEW, MEASURES, by_class("tcp", "udp", "icmp"), IS_ATTACK], []),
    ],
)
def test_without_a_header_leaks_show_by_their_place(tmp_path, columns, leaking):
    pl.DataFrame(columns, orient="col").write_csv(tmp_path / "flows", include_header=False)
    assert left_out(read(tmp_path / "flows")) == [f"column_{place}" for place in leaking]


def test_one_attack_row_does_not_make_a_column_decide():
    frame = pl.DataFrame({"size": [*FEW[1:], 5000], "label": [0] * (SIZE - 1) + [1]})
    assert read(frame).notices == ()


def test_one_message_names_every_column_that_needs_an_option():
    frame = pl.DataFrame({name: ["12kB", *map(str, FEW[1:])] for name in "abc"})
    with pytest.raises(InputError, match=r"(?s)'a'.*\n.*'b'.*\n.*'c'.*--categorical"):
        read(frame.with_columns(label=IS_ATTACK))


@pytest.mark.parametrize(("after", "leaks"), [(by_class(443, 80, 23), ["column_8"]), (FEW, [])])
def test_a_source_port_far_from_the_addresses_is_told_by_the_port_after_it(after, leaks):
    columns = [IPS, IPS, *[FEW] * 5, PORTS, after, CLASSES]
    rows = [list(map(str, row)) for row in zip(*columns, strict=True)]
    assert left_out(read(rows)) == ["column_1", "column_2", *leaks]


@pytest.mark.parametrize("name", ["missed_bytes", "orig_ip_bytes", "vlan"])
def test_a_sensors_number_that_one_capture_never_sets_is_left_out(name):
    frame = pl.DataFrame({"size": FEW, name: FEW, "orig_bytes": FEW})
    if name == "vlan":
        frame = frame.with_columns(vlan=pl.when(pl.col("vlan") > 2).then(10))
    unset = frame.with_columns(pl.col(name, "orig_bytes") + None)
    assert left_out(read({"benign": frame, "scan": unset})) == [name]


def test_a_key_of_one_products_json_is_left_out_beside_anothers(tmp_path):
    zeek = {"id.resp_p": FEW, "conn_state": "SF", "duration": MEASURES, "size": FEW}
    suricata = {"timestamp": EPOCHS, "event_type": "flow", "flow_id": COUNTER, "size": FEW}
    for name, columns in (("benign", zeek), ("scan", suricata)):
        pl.DataFrame(columns).write_ndjson(tmp_path / name)
    table = read({name: tmp_path / name for name in ("benign", "scan")})
    assert list(table.schema.by_name) == ["size"]
