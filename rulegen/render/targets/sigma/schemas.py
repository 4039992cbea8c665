"""Field maps that are chosen by name: from Zeek's conn log to a SIEM's own schema."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Case = Literal["modifier", "exact", "regex", "placeholder"]
"""How letter case is made to count: by `cased`, by the field itself, by `re`, or by
a placeholder that our pipeline turns into Splunk's CASE()."""


@dataclass(frozen=True)
class SiemSchema:
    title: str
    backend: str
    """pySigma's name for the one that it is queried through."""
    logsource: Mapping[str, str]
    """What pySigma's pipeline picks the data set by."""
    fields: Mapping[str, str]
    case: Case
    ticks: Mapping[str, int] = field(default_factory=dict)
    """How many of a field's units make one of Zeek's, where they differ."""
    missing: tuple[str, ...] = ()
    """The texts that a missing value may be, beside null."""
    texts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By column, what the schema holds in place of each of Zeek's values."""
    doubts: Mapping[str, str] = field(default_factory=dict)
    """By column, how the SIEM's own parser departs from its schema."""
    keeps_others: bool = False
    """Whether a column that the schema lacks may be tested under Zeek's name.

    Splunk's events keep those. ASIM has parsers keep them, and refuses the query if none does.
    """


# The values that Microsoft's parser for Zeek, vimNetworkSessionCorelightZeek, gives conn_state.
_ASIM_STATES = {
    "S0": "Connection attempt seen, no reply",
    "S1": "Connection established, not terminated",
    "SF": "Normal establishment and termination",
    "REJ": "Connection attempt rejected",
    "S2": "Connection established and close attempt by originator seen"
    " (but no reply from responder)",
    "S3": "Connection established and close attempt by responder seen"
    " (but no reply from originator)",
    "RSTO": "Connection established, originator aborted (sent a RST)",
    "RSTR": "Responder sent a RST",
    "RSTOS0": "Originator sent a SYN followed by a RST, no SYN-ACK from the responder",
    "RSTRH": "Responder sent a SYN ACK followed by a RST, no SYN from the originator",
    "SH": "Originator sent a SYN followed by a FIN, no SYN ACK from the responder",
    "SHR": "Responder sent a SYN ACK followed by a FIN, no SYN from the originator",
    "OTH": "No SYN seen, just midstream traffic",
}

SCHEMAS = {
    # As Filebeat's Zeek module fills it. pySigma's pipeline of this name leaves id.resp_p unmapped,
    # keeps seconds for nanoseconds, and takes orig_bytes, which Filebeat drops, for source.bytes.
    "ecs_zeek_beats": SiemSchema(
        "Filebeat's Zeek module",
        "lucene",
        {"product": "zeek", "service": "connection"},
        {
            "uid": "zeek.session_id",
            "id.orig_h": "source.ip",
            "id.orig_p": "source.port",
            "id.resp_h": "destination.ip",
            "id.resp_p": "destination.port",
            "proto": "network.transport",
            "service": "network.protocol",
            "duration": "event.duration",
            "conn_state": "zeek.connection.state",
            "local_orig": "zeek.connection.local_orig",
            "local_resp": "zeek.connection.local_resp",
            "missed_bytes": "zeek.connection.missed_bytes",
            "history": "zeek.connection.history",
            "orig_pkts": "source.packets",
            "orig_ip_bytes": "source.bytes",
            "resp_pkts": "destination.packets",
            "resp_ip_bytes": "destination.bytes",
        },
        case="exact",
        ticks={"duration": 10**9},
    ),
    # The data set Network_Traffic.All_Traffic.
    "splunk_cim": SiemSchema(
        "Splunk's CIM",
        "splunk",
        {"category": "network", "service": "connection"},
        {
            "id.orig_h": "src_ip",
            "id.orig_p": "src_port",
            "id.resp_h": "dest_ip",
            "id.resp_p": "dest_port",
            "proto": "transport",
            "service": "app",
            "duration": "duration",
            "orig_bytes": "bytes_out",
            "resp_bytes": "bytes_in",
            "orig_pkts": "packets_out",
            "resp_pkts": "packets_in",
        },
        case="placeholder",
        missing=("-",),
        keeps_others=True,
    ),
    # The Network Session schema. A Kusto string is never null: a missing one is empty.
    "sentinel_asim": SiemSchema(
        "Sentinel's ASIM",
        "kusto",
        {"category": "network_connection"},
        {
            "uid": "EventOriginalUid",
            "id.orig_h": "SrcIpAddr",
            "id.orig_p": "SrcPortNumber",
            "id.resp_h": "DstIpAddr",
            "id.resp_p": "DstPortNumber",
            "proto": "NetworkProtocol",
            "service": "NetworkApplicationProtocol",
            "duration": "NetworkDuration",
            "orig_bytes": "SrcBytes",
            "resp_bytes": "DstBytes",
            "conn_state": "EventOriginalResultDetails",
            "history": "NetworkConnectionHistory",
            "orig_pkts": "SrcPackets",
            "resp_pkts": "DstPackets",
        },
        case="regex",
        ticks={"duration": 1000},
        missing=("",),
        keeps_others=True,
        texts={"conn_state": _ASIM_STATES},
        doubts={
            "history": "Microsoft's parser for Zeek names NetworkConnectionHistory FlowHistory.",
            "duration": "Microsoft's parser for Zeek fills NetworkDuration from seconds, where ASIM"
            " and this rule have milliseconds.",
        },
    ),
}
