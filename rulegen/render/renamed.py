"""A policy under the field names that production uses."""

from rulegen.model import RuleSet
from rulegen.render.options import ExportOptions
from rulegen.render.yaml import render_yaml


def render_renamed_yaml(ruleset: RuleSet, options: ExportOptions) -> str:
    return render_yaml(ruleset)
