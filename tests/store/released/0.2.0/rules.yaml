# A rulegen policy. The first rule whose conditions all hold gives the verdict; if none, `default`.
# `gt` is >, `ge` >=, `lt` <, `le` <=. A missing value satisfies only what has `missing: true`.
# Edit freely, then make the other files again with `rulegen export`.
#
# As written: The learned rules are proved to give the tree's verdict on every possible record. Ahead of them, and outside the proof: 2 overrides.
format: rulegen/2
form: standalone
standing: proved
fingerprint: "8bcf20d5ac3c0dcb105f295915b5b883"
# Checksum: ca2b89794031
label: label
default: benign
benign: benign
classes: [benign, brute_force, c2, dns_tunnel, port_scan]
missing_spellings: ["", "-", "?", "(empty)", n/a, N/A, "#N/A", NA, nan, NaN, "null", "NULL", None]
where: [{feature: proto, not_in: [icmp], missing: true}]
missing_seen: ["", "-"]
date: "2026-04-05"
alerts: {time: timestamp, by: [src_ip], every: 3600}

features:
  dst_port: {type: number, whole: true, stand_in: 443}
  proto: {type: category, stand_in: tcp}
  service: {type: category}
  state: {type: category, stand_in: SF}
  duration: {type: number}
  src_bytes: {type: number, whole: true, stand_in: 851}
  dst_bytes: {type: number, whole: true, stand_in: 9618}
  packets: {type: number, whole: true, stand_in: 17}
  flows_last_minute: {type: number, whole: true, stand_in: 12}
  src_ip: {type: category}
  timestamp: {type: time}

verdicts:
  port_scan: {tags: [attack.discovery, attack.t1046], level: medium, author: SOC, references: ["https://example.org/scans"], description: "One host tries many ports."}

rules:
  - id: our-scanners
    override: true
    if:
      - {feature: src_ip, cidr: ["10.0.0.10/31", "2001:db8::/32"]}
      - {feature: timestamp, ge: "2026-03-01", lt: "2026-03-04T12:00:00Z"}
      - {feature: state, in: [REJ, S0]}
    then: benign
  - id: odd-ports
    override: true
    if:
      - {feature: dst_port, in: [123, 5353]}
      - {feature: service, not_endswith: [p], missing: true}
      - {feature: duration, ge: 5, lt: 60}
    then: dns_tunnel
    # As written: alert on 3 different values of dst_ip for one src_ip and proto in 1 minute.
    alert: {at_least: 3, distinct: dst_ip, by: [src_ip, proto], every: 60}
  - id: r-5543060a
    if:
      - {feature: service, missing: true}
      - {feature: flows_last_minute, gt: 28}
    then: port_scan
  - id: r-ad7d570c
    if:
      - {feature: service, in: [ssh]}
      - {feature: flows_last_minute, gt: 15.5}
    then: brute_force
  - id: r-f348c218
    if:
      - {feature: service, in: [dns]}
      - {feature: flows_last_minute, gt: 15.5}
      - {feature: src_bytes, gt: 190, missing: true}
    then: dns_tunnel
  - id: r-ee00cb27
    if:
      - {feature: service, not_in: [dns, ssh], missing: true}
      - {feature: flows_last_minute, le: 16.5, missing: true}
      - {feature: dst_bytes, le: 366}
      - {feature: state, in: [SF], missing: true}
    then: c2

# Measured on the rules as written. An edit ends the counts of the rules whose rows it may change.
counts:
  training:
    rows: 4500
    rules:
      our-scanners: {matched: 15, decided: 15, covered: 15, correct: 2, benign: 2}
      odd-ports: {matched: 0, decided: 0, covered: 0, correct: 0, benign: 0}
      r-5543060a: {matched: 415, decided: 402, covered: 402, correct: 402, benign: 0}
      r-ad7d570c: {matched: 195, decided: 195, covered: 195, correct: 195, benign: 0}
      r-f348c218: {matched: 136, decided: 136, covered: 136, correct: 131, benign: 5}
      r-ee00cb27: {matched: 73, decided: 73, covered: 73, correct: 71, benign: 2}
    confusion: {benign: {benign: 3658, c2: 2, dns_tunnel: 5}, brute_force: {benign: 11, brute_force: 195}, c2: {benign: 1, c2: 71}, dns_tunnel: {benign: 10, dns_tunnel: 131}, port_scan: {benign: 14, port_scan: 402}}
    missing: {dst_port: 0, proto: 0, service: 876, state: 0, duration: 390, src_bytes: 0, dst_bytes: 0, flows_last_minute: 0, src_ip: 0, timestamp: 0}
    categories: {proto: [tcp, udp], service: [dns, http, rsync, ssh, ssl], state: [REJ, RSTO, S0, SF]}
  held_out:
    rows: 1500
    rules:
      our-scanners: {matched: 3, decided: 3, covered: 3, correct: 1, benign: 1}
      odd-ports: {matched: 0, decided: 0, covered: 0, correct: 0, benign: 0}
      r-5543060a: {matched: 139, decided: 137, covered: 137, correct: 136, benign: 1}
      r-ad7d570c: {matched: 64, decided: 64, covered: 64, correct: 64, benign: 0}
      r-f348c218: {matched: 44, decided: 44, covered: 44, correct: 44, benign: 0}
      r-ee00cb27: {matched: 26, decided: 26, covered: 26, correct: 24, benign: 2}
    confusion: {benign: {benign: 1219, c2: 2, port_scan: 1}, brute_force: {benign: 4, brute_force: 64}, c2: {c2: 24}, dns_tunnel: {benign: 3, dns_tunnel: 44}, port_scan: {benign: 3, port_scan: 136}}
    missing: {dst_port: 0, proto: 0, service: 289, state: 0, duration: 120, src_bytes: 0, dst_bytes: 0, flows_last_minute: 0, src_ip: 0, timestamp: 0}
    categories: {proto: [tcp, udp], service: [dns, http, rsync, ssh, ssl], state: [REJ, RSTO, S0, SF]}
  background:
    rows: 2000
    rules:
      our-scanners: {matched: 0, decided: 0, covered: 0, correct: 0, benign: 0}
      odd-ports: {matched: 0, decided: 0, covered: 0, correct: 0, benign: 0}
      r-5543060a: {matched: 189, decided: 189, covered: 189, correct: 0, benign: 0}
      r-ad7d570c: {matched: 82, decided: 82, covered: 82, correct: 0, benign: 0}
      r-f348c218: {matched: 59, decided: 59, covered: 59, correct: 0, benign: 0}
      r-ee00cb27: {matched: 35, decided: 35, covered: 35, correct: 0, benign: 0}
    confusion: {}
    missing: {dst_port: 0, proto: 0, service: 376, state: 0, duration: 170, src_bytes: 0, dst_bytes: 0, flows_last_minute: 0, src_ip: 0, timestamp: 0}
    categories: {proto: [tcp, udp], service: [dns, http, rsync, ssh, ssl], state: [REJ, RSTO, S0, SF]}
  worst_captures:
    r-5543060a: {capture: examples/new_flows.csv, flagged: 1, benign_rows: 1628}
    r-f348c218: {capture: examples/flows.csv, flagged: 4, benign_rows: 3259}
    r-ee00cb27: {capture: examples/flows.csv, flagged: 3, benign_rows: 3259}
  basis: {our-scanners: aefd38ec50c8, odd-ports: a1208424efea, r-5543060a: "02fb9587c40d", r-ad7d570c: ae4941075a7b, r-f348c218: "6d3961e8cd7c", r-ee00cb27: "4f21a1e36343"}
