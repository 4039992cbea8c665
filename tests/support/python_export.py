from types import ModuleType

from rulegen.render import render
from rulegen.render.options import ExportOptions


def run_module(source):
    module = ModuleType("rules")
    exec(compile(source, "rules.py", "exec"), vars(module))
    return module


def exported(ruleset, **options):
    """The policy's `rules.py`, imported."""
    return run_module(render(ruleset, "python", ExportOptions(**options)))
