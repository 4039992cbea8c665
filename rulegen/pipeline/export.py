"""Write a model in another form: one of our formats, or a user's template."""

from collections.abc import Collection, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from rulegen import store
from rulegen.errors import InputError, suggestion
from rulegen.model import Model, RuleSet, Schema, Tree
from rulegen.model.formats import TREE
from rulegen.model.values import name_key
from rulegen.phrases import counted, option_name
from rulegen.pipeline.command import FilePath, FilePaths, as_texts
from rulegen.pipeline.policy import ModelSource, as_model, as_rules
from rulegen.progress import log
from rulegen.render import TARGETS, TEMPLATE_OPTIONS, Rendered, Target, render
from rulegen.render.options import SIEMS, ExportOptions
from rulegen.store.entry import Entry


def export(
    model: ModelSource,
    format: str | None = None,
    *,
    template: FilePath | None = None,
    output: FilePath | None = None,
    force: bool = False,
    overrides: FilePaths = (),
    field_map: FilePath | Mapping[str, str] | None = None,
    raw_names: bool = False,
    alerts: bool = False,
    dialect: str | None = None,
    table: str | None = None,
    view: str | None = None,
    predicates: bool = False,
    typed: bool = False,
    nested: bool | None = None,
    logsource: str | None = None,
) -> Rendered:
    """The model as text or, for Sigma, as texts by file name; also written to `output` if given.

    The keywords are the options of `rulegen export`. One that the format would ignore is an error.
    """
    target = _target(format, template)
    given: dict[str, Any] = {
        "raw_names": raw_names or None,
        "alerts": alerts or None,
        "dialect": dialect,
        "table": table,
        "view": view,
        "predicates": predicates or None,
        "typed": typed or None,
        "nested": nested,
        "logsource": logsource,
    }
    options = {name: value for name, value in given.items() if value is not None}
    _check_options(options, target.options, f"--format {format}" if format else "--template")
    if output is not None:
        store.check_not_an_input(Path(output), [model, template, field_map, *as_texts(overrides)])
    loaded = _load(model, target, format, overrides)
    if isinstance(field_map, str | PathLike) and _names_a_siem(field_map, format):
        settings = ExportOptions(**options, siem=str(field_map))
    else:
        settings = ExportOptions(**options, field_map=_field_map(field_map, loaded))
    _check_distinct_names(loaded.schema, settings)
    rendered: Rendered
    if format == "tests":
        from rulegen.pipeline.assessment.samples import render_samples

        rendered = render_samples(as_rules(loaded), settings)
    elif template is None:
        rendered = render(loaded, str(format), settings)
    else:
        rendered = _fill_template(as_rules(loaded), Path(template), settings)
    if output is not None:
        _write(rendered, Path(output), force, model)
    return rendered


def _target(format: str | None, template: FilePath | None) -> Target:
    formats = ", ".join(TARGETS)
    if (format is None) == (template is None):
        raise InputError(f"Give either --format ({formats}) or --template FILE.")
    if format is None:
        return Target(options=TEMPLATE_OPTIONS)
    if format not in TARGETS:
        raise InputError(f"There is no format {format!r}. Choose one of {formats}.")
    return TARGETS[format]


def _check_options(given: Iterable[str], used: Collection[str], asked_for: str) -> None:
    for name in given:
        if name not in used:
            formats = " and ".join(key for key, target in TARGETS.items() if name in target.options)
            raise InputError(
                f"--{option_name(name)} does not apply to {asked_for}. It is for {formats}."
            )


def _load(source: ModelSource, target: Target, format: str | None, overrides: FilePaths) -> Model:
    if target.from_tree is None:
        return as_rules(source, overrides)
    if target.from_rules is not None:
        return as_model(source, overrides)
    if overrides:
        raise InputError(f"--overrides does not apply to --format {format}, which draws the tree.")
    if isinstance(source, str | PathLike) and Path(source).is_dir():
        return store.load_tree(Path(source))
    model = as_model(source)
    if not isinstance(model, Tree):
        raise InputError(f"--format {format} draws a tree, not rules. Give a {TREE} or its folder.")
    return model


def _names_a_siem(field_map: FilePath, format: str | None) -> bool:
    """A file of that name goes first."""
    if str(field_map) not in SIEMS or Path(field_map).exists():
        return False
    if format != "sigma":
        raise InputError(f"--field-map {field_map} is only for sigma. Give a file of your own.")
    return True


def _field_map(source: FilePath | Mapping[str, str] | None, model: Model) -> dict[str, str]:
    if source is None:
        return {}
    if isinstance(source, Mapping):
        document = Entry(dict(source), "The field map", Path("field_map"))
    else:
        document = Entry.of_yaml(Path(source))
    known, names = list(model.schema.by_name), {}
    if isinstance(model, RuleSet) and model.alerts:
        known += [model.alerts.time, *model.alert_columns]
    for feature, entry in document.mapping().items():
        if feature not in known:
            entry.fail(f"The model has no feature {feature!r}.{suggestion(feature, known)}")
        names[feature] = entry.text()
        if not name_key(names[feature]):
            entry.fail(f"{feature!r} needs a new name.")
    return names


def _check_distinct_names(schema: Schema, options: ExportOptions) -> None:
    """Names that differ only in case or padding are one name to `rules.py` and to most engines."""
    first_with: dict[str, str] = {}
    for feature in schema.features:
        name = options.field_name(feature)
        first = first_with.setdefault(name_key(name), feature.name)
        if first != feature.name and not options.field_map.keys().isdisjoint((first, feature.name)):
            raise InputError(
                f"The field map would give {first!r} and {feature.name!r} the same name, {name!r}."
                " Give each a name of its own."
            )


def _fill_template(ruleset: RuleSet, path: Path, options: ExportOptions) -> str:
    from rulegen.render.targets.user_template import render_user_template

    return render_user_template(ruleset, store.read_text(path), path, options)


def _write(rendered: Rendered, output: Path, force: bool, model: ModelSource) -> None:
    if isinstance(rendered, str):
        trained = store.recorded_hashes(model) if isinstance(model, str | PathLike) else {}
        store.write_file(output, rendered, force, trained.values())
        return
    stale = store.replace_rule_files(output, rendered, force)
    removed = f", and removed {counted(stale, 'stale one')}" if stale else ""
    log.info("Wrote %s to %s%s.", counted(len(rendered), "file"), output, removed)
