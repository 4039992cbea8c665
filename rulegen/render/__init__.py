"""Models as text. Each format is one entry in `TARGETS`, imported only when it is asked for."""

from dataclasses import dataclass
from pkgutil import resolve_name

from rulegen.model import Model, Tree
from rulegen.model.formats import with_checksum
from rulegen.render.options import ExportOptions

Rendered = str | dict[str, str]
"""One file's text or, where a format takes a file for each rule, the texts by file name."""


@dataclass(frozen=True)
class Target:
    from_rules: str | None = None
    """The function, as `module:name` in `targets`, that takes a RuleSet and the options."""
    from_tree: str | None = None
    """The same for a Tree. Without one, the format shows a tree as the rules of its paths."""
    options: tuple[str, ...] = ()
    """The fields of ExportOptions that it uses. Every format uses `field_map`."""


_SQL_OPTIONS = ("dialect", "table", "view", "predicates", "typed", "nested")

TARGETS = {
    "text": Target("text:render_text", from_tree="text:render_text_tree"),
    "yaml": Target("renamed:render_renamed_yaml"),
    "python": Target("python:render_python"),
    "sql": Target("sql:render_sql", options=(*_SQL_OPTIONS, "alerts", "raw_names")),
    "sigma": Target("sigma:render_sigma", options=("logsource", "alerts", "raw_names")),
    "tests": Target(options=("raw_names",)),  # made in the pipeline, since it takes the proof
    "tree": Target(from_tree="text:render_text_tree"),
    "dot": Target(from_tree="picture:render_dot"),
    "svg": Target(from_tree="picture:render_svg"),
}

TEMPLATE_OPTIONS = ("dialect", "table", "raw_names")
"""The options that reach a user's template."""


def render(model: Model, format: str, options: ExportOptions | None = None) -> Rendered:
    target = TARGETS[format]
    function = target.from_tree if isinstance(model, Tree) else target.from_rules
    rendered: Rendered = resolve_name(f"{__name__}.targets.{function}")(
        model, options or ExportOptions()
    )
    if isinstance(rendered, str):
        return with_checksum(rendered)
    return {name: with_checksum(text) for name, text in rendered.items()}
