"""The frozen types that stages hand to each other, and what they mean. No I/O."""

from rulegen.model.alerts import Alert, Alerts, Threshold, VerdictInfo
from rulegen.model.condition import (
    Bound,
    Categories,
    Condition,
    NumberSet,
    Range,
    Subnets,
    Suffixes,
    TreeCondition,
    conjoin,
)
from rulegen.model.dataset import Column, Dataset, Numbers, Origins, Ranked, Rows
from rulegen.model.notice import Notice
from rulegen.model.ruleset import Form, Rule, RuleSet, Standing, with_ids
from rulegen.model.schema import Feature, Schema
from rulegen.model.tally import RuleCounts, Tally, WorstCapture
from rulegen.model.tree import Branch, Node, Tree
from rulegen.model.values import Record, Value

Model = RuleSet | Tree

__all__ = [
    "Alert",
    "Alerts",
    "Bound",
    "Branch",
    "Categories",
    "Column",
    "Condition",
    "Dataset",
    "Feature",
    "Form",
    "Model",
    "Node",
    "Notice",
    "NumberSet",
    "Numbers",
    "Origins",
    "Range",
    "Ranked",
    "Record",
    "Rows",
    "Rule",
    "RuleCounts",
    "RuleSet",
    "Schema",
    "Standing",
    "Subnets",
    "Suffixes",
    "Tally",
    "Threshold",
    "Tree",
    "TreeCondition",
    "Value",
    "VerdictInfo",
    "WorstCapture",
    "conjoin",
    "with_ids",
]
