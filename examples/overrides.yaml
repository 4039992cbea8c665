# A team's own rules, for `rulegen train --overrides`. They go before the learned rules, and may
# use columns that training leaves out, such as addresses.
rules:
  - id: allow-our-scanner
    note: The vulnerability scanner runs from this host.
    if:
      - {feature: src_ip, in: [10.0.0.10]}
      - {feature: state, in: [S0, REJ]}
    then: benign
