"""The policy that is to be updated, and what its folder remembers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

from rulegen import store
from rulegen.errors import InputError
from rulegen.findings.inputs import InputFile
from rulegen.learn import LearnOptions
from rulegen.model import Notice, RuleSet, Tree
from rulegen.model.formats import RULES, TREE
from rulegen.model.labels import ATTACK, says_unlabelled
from rulegen.model.values import name_key
from rulegen.phrases import listed, option_name
from rulegen.pipeline.assessment.training_record import TrainingRecord
from rulegen.pipeline.policy import ModelSource, as_model
from rulegen.pipeline.training.proving import proved_rules
from rulegen.pipeline.training.settings import Settings
from rulegen.store.edits import is_untouched
from rulegen.table.labelling.given import Capture, Labelling
from rulegen.table.labelling.names import USUAL_LABEL_NAMES
from rulegen.table.where import where_texts

_NOT_CARRIED_OVER = ("weight", "max_conditions", *(own.name for own in fields(LearnOptions)))


@dataclass(frozen=True)
class Old:
    policy: RuleSet
    tree: Tree | None
    """What its rules were last written from."""
    record: TrainingRecord
    file: Path | None

    @classmethod
    def open(cls, source: ModelSource) -> Old:
        model, record = as_model(source), TrainingRecord.of(source)
        file = Path(source) if isinstance(source, str | PathLike) else None
        file = file / RULES if file and file.is_dir() else file
        if isinstance(model, Tree):
            return cls(proved_rules(model, "standalone"), model, record, file)
        if model.standing == "unproved":  # whatever lies beside it is another policy's
            return cls(model, None, TrainingRecord(), file)
        tree = None
        with suppress(InputError, OSError):
            tree = store.load_tree(file.with_name(TREE)) if file else None
        return cls(model, tree, record, file)

    def reading_as_it_did(self, settings: Settings, labelling: Labelling) -> Settings:
        """What the options leave open about the table, the old policy settles."""
        schema, given, earlier = self.policy.schema, settings.columns, self.record.options
        self._check(settings, labelling)
        label = None if name_key(schema.label) in USUAL_LABEL_NAMES else schema.label
        label = (
            None if all(own.label for own in labelling.captures) else earlier.get("label", label)
        )
        used = {schema.find(own.name) for own in self.policy.used_features}
        categories = (name for name in earlier.get("categorical", ()) if schema.find(name) in used)
        # Other labels are folded later, but the reader would drop a row with one such as `None`.
        unlabelled = [schema.benign] if schema.benign and says_unlabelled(schema.benign) else []
        columns = replace(
            given,
            label=given.label or label,
            benign=given.benign or unlabelled,
            categorical=(*given.categorical, *categories),
            time=given.time or earlier.get("time"),
            by=given.by or tuple(earlier.get("by", ())),
        )
        where = settings.reading.where or tuple(where_texts(schema))
        return replace(settings, columns=columns, reading=replace(settings.reading, where=where))

    def _check(self, settings: Settings, labelling: Labelling) -> None:
        policy = self.policy
        if settings.run.form not in (None, policy.form):
            raise InputError(
                f"--update keeps the policy's form, which is {policy.form}. Drop --form."
            )
        if settings.columns.binary and {rule.verdict for rule in policy.learned().alerting} - {
            ATTACK
        }:
            raise InputError("--update keeps the policy's classes. Drop --binary, or train afresh.")
        if len(labelling.given) == 1 and all(own.label for own in labelling.captures):
            raise InputError(
                "Rows of one class do not show what the rules must still get right. Give the rows "
                "that the old policy was trained on too."
            )

    def has_seen(self, capture: Capture, inputs: Sequence[InputFile], labels: set[str]) -> bool:
        """Whether it was trained on these very files, with the same class and `--labels` files."""
        record, hashes = self.record, {file.name: file.sha256 for file in inputs}
        with_class = [own for own in record.data if own.startswith(f"{capture.label}=")]
        plain = [own for own in record.data if "=" not in own or Path(own).exists()]
        known = replace(record, data=with_class if capture.label else plain).files()
        is_known = all(hashes.get(name) in known for name in capture.sources)
        return is_known and labels == record.files("labels")

    def notices(self, options: dict[str, Any]) -> Iterator[Notice]:
        """Of what does not carry over. `options` are this run's."""
        lapsed = [n for n in _NOT_CARRIED_OVER if n in self.record.options and n not in options]
        if lapsed:
            names = listed([f"--{option_name(name)}" for name in lapsed], str)
            message = f"The old policy was trained with {names}, and this update was not."
            yield Notice("update-options", message)
        if self.file and self.file.suffix.lower() == ".json":
            yield Notice(
                "update-tree",
                f"A tree holds no overrides, names, notes, thresholds or edits. To keep those, "
                f"give --update the {RULES}.",
            )
        elif self.file and self._has_comments():
            message = f"The comments in {self.file} are not copied. A rule's `note` is."
            yield Notice("update-comments", message)

    def _has_comments(self) -> bool:
        from rulegen.render.targets.yaml import render_yaml

        assert self.file is not None
        if is_untouched(self.file):
            return False
        ours = {comment[:9] for comment in _comments(render_yaml(self.policy))}
        ours |= {"As writte", "Measured ", "Checksum:"}
        return any(comment[:9] not in ours for comment in _comments(store.read_text(self.file)))


def _comments(text: str) -> Iterator[str]:
    for line in text.splitlines():
        before, mark, comment = f" {line}".partition(" #")
        if mark and not before.count('"') % 2:
            yield comment.strip()
