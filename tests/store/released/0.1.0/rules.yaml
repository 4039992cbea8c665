# A rulegen policy. The first rule whose conditions all hold gives the verdict; if none, `default`.
# `gt` is >, `le` is <=. A missing value satisfies a condition only if that has `missing: true`.
# Edit freely, then make the other files again with `rulegen export`.
#
# As written: The learned rules are proved to give the tree's verdict on every possible record. Ahead of them, and outside the proof: 1 override.
format: rulegen/1
form: standalone
standing: proved
fingerprint: "882b8aef95356442c1054629ab235e29"
label: label
default: benign
benign: benign
classes: [benign, brute_force, c2, dns_tunnel, port_scan]
missing_spellings: ["", "-", "?", "(empty)", n/a, N/A, "#N/A", NA, nan, NaN, "null", "NULL", None]

features:
  dst_port: {type: number, whole: true, stand_in: 443}
  proto: {type: category, stand_in: tcp}
  service: {type: category}
  state: {type: category, stand_in: SF}
  duration: {type: number}
  src_bytes: {type: number, whole: true, stand_in: 666}
  dst_bytes: {type: number, whole: true, stand_in: 7645}
  packets: {type: number, whole: true, stand_in: 14}
  flows_last_minute: {type: number, whole: true, stand_in: 15}
  src_ip: {type: category}

rules:
  - id: allow-our-scanner
    note: "The vulnerability scanner runs from this host."
    override: true
    if:
      - {feature: src_ip, in: ["10.0.0.10"]}
      - {feature: state, in: [REJ, S0]}
    then: benign
  - id: r-8122e915
    if:
      - {feature: flows_last_minute, gt: 42.5}
      - {feature: service, missing: true}
    then: port_scan
  - id: r-b2f7c443
    if:
      - {feature: flows_last_minute, le: 42.5, missing: true}
      - {feature: dst_port, le: 38}
      - {feature: duration, le: 24.9, missing: true}
    then: brute_force
  - id: r-d918f1ab
    if:
      - {feature: flows_last_minute, gt: 42.5}
      - {feature: service, missing: false}
      - {feature: dst_port, gt: 38, missing: true}
      - {feature: src_bytes, gt: 158, missing: true}
    then: dns_tunnel
  - id: r-c7a94412
    if:
      - {feature: flows_last_minute, gt: 42.5}
      - {feature: service, missing: false}
      - {feature: dst_port, le: 38}
    then: brute_force
  - id: r-386f8f27
    if:
      - {feature: flows_last_minute, le: 42.5, missing: true}
      - {feature: dst_port, gt: 4442.5, le: 4510}
    then: c2

# Measured on the rules as written, and ignored once they are edited.
counts:
  training:
    rows: 3000
    rules:
      allow-our-scanner: {matched: 26, decided: 26, covered: 26, correct: 3, benign: 3}
      r-8122e915: {matched: 263, decided: 240, covered: 240, correct: 240, benign: 0}
      r-b2f7c443: {matched: 86, decided: 86, covered: 86, correct: 83, benign: 0}
      r-d918f1ab: {matched: 72, decided: 72, covered: 72, correct: 55, benign: 17}
      r-c7a94412: {matched: 57, decided: 57, covered: 57, correct: 57, benign: 0}
      r-386f8f27: {matched: 47, decided: 47, covered: 47, correct: 47, benign: 0}
    confusion: {benign: {benign: 2427, dns_tunnel: 17}, brute_force: {brute_force: 140}, c2: {c2: 47}, dns_tunnel: {benign: 40, dns_tunnel: 55}, port_scan: {benign: 31, brute_force: 3, port_scan: 240}}
    missing: {dst_port: 0, service: 598, state: 0, duration: 261, src_bytes: 0, flows_last_minute: 0, src_ip: 0}
    categories: {service: [dns, http, ssh, ssl]}
  held_out:
    rows: 1000
    rules:
      allow-our-scanner: {matched: 7, decided: 7, covered: 7, correct: 3, benign: 3}
      r-8122e915: {matched: 86, decided: 82, covered: 82, correct: 82, benign: 0}
      r-b2f7c443: {matched: 33, decided: 33, covered: 33, correct: 32, benign: 0}
      r-d918f1ab: {matched: 20, decided: 20, covered: 20, correct: 13, benign: 7}
      r-c7a94412: {matched: 15, decided: 15, covered: 15, correct: 15, benign: 0}
      r-386f8f27: {matched: 15, decided: 15, covered: 15, correct: 15, benign: 0}
    confusion: {benign: {benign: 808, dns_tunnel: 7}, brute_force: {brute_force: 47}, c2: {c2: 15}, dns_tunnel: {benign: 19, dns_tunnel: 13}, port_scan: {benign: 8, brute_force: 1, port_scan: 82}}
    missing: {dst_port: 0, service: 191, state: 0, duration: 79, src_bytes: 0, flows_last_minute: 0, src_ip: 0}
    categories: {service: [dns, http, ssh, ssl]}
