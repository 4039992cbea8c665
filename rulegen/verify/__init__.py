"""The proof: what holds on every possible record, decided without the simplifier's logic."""

from rulegen.verify.dead import dead_rules
from rulegen.verify.edges import edge_records
from rulegen.verify.proof import conflict, counterexample

__all__ = ["conflict", "counterexample", "dead_rules", "edge_records"]
