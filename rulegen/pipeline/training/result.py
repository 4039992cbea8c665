"""What training gives back, and how it becomes a folder."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from rulegen import store
from rulegen.errors import InputError
from rulegen.findings.review import Review
from rulegen.model.formats import EXPORTS, REPORT, RULES, SUMMARY, TREE
from rulegen.pipeline.policy import DecisionTree, Policy
from rulegen.progress import log, step
from rulegen.render import render
from rulegen.render.report import render_report
from rulegen.render.targets.json import render_summary, render_tree_json
from rulegen.render.targets.yaml import render_yaml


@dataclass(frozen=True, repr=False)
class Result:
    rules: Policy
    tree: DecisionTree
    summary: Mapping[str, Any]
    """What `summary.json` holds, but for the hashes of the files."""
    review: Review | None = None
    """The findings behind the report. A tree that was imported, not trained here, has none."""

    def __repr__(self) -> str:
        return f"Result({self.rules!r}, {self.tree!r})"

    def _repr_html_(self) -> str:
        return self.rules._repr_html_()

    def save(self, folder: str | PathLike[str], force: bool = False) -> None:
        """Write every file or none. Only `force` overwrites a file that a person changed."""
        step("Writing the files")
        files = dict(self._exports())
        files |= {RULES: render_yaml(self.rules), TREE: render_tree_json(self.tree)}
        if self.review is not None:
            files[REPORT] = render_report(self.review)
        hashes = {name: store.content_hash(text) for name, text in files.items()}
        summary = {**self.summary, "files": hashes}
        files[SUMMARY] = render_summary({**summary, "checksum": store.summary_checksum(summary)})
        store.write_folder(Path(folder), files, force)

    def _exports(self) -> Iterator[tuple[str, str]]:
        """A target that cannot say these rules exactly must not cost the user all the others."""
        for name, format in EXPORTS.items():
            try:
                yield name, str(render(self.rules, format))
            except InputError as refusal:
                log.warning(f"Wrote no {name}, which `rulegen export` refuses too: {refusal}")
