"""The frozen types that stages hand to each other, and what they mean. No I/O."""

from rulegen.model.condition import Categories, Condition, Range, conjoin
from rulegen.model.dataset import Column, Dataset, Numbers, Origins, Ranked, Rows
from rulegen.model.notice import Notice
from rulegen.model.ruleset import Form, Rule, RuleSet, Standing, with_ids
from rulegen.model.schema import Feature, Schema
from rulegen.model.tally import RuleCounts, Tally
from rulegen.model.tree import Branch, Node, Tree
from rulegen.model.values import Record, Value

Model = RuleSet | Tree

__all__ = [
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
    "Tally",
    "Tree",
    "Value",
    "conjoin",
    "with_ids",
]
