"""Whether a model's default verdict may be taken to mean that there is nothing to look at."""

from rulegen.errors import InputError
from rulegen.model import Model, RuleSet


def check_benign(model: Model, needing: str) -> None:
    """Call it before raising alerts. `needing` starts a sentence: `--alerts-only`, `Sigma`.

    A person who writes a policy chooses its default. Training that knows no benign class takes
    the most frequent one, which may be an attack.
    """
    by_hand = isinstance(model, RuleSet) and (model.standing, model.form) == ("unproved", "ordered")
    if model.schema.benign is None and not by_hand:
        default = model.schema.default
        raise InputError(
            f"{needing} needs to know the benign class, or it would hide every row of {default!r}, "
            "which is only the most frequent class. Train again with --benign CLASS. If "
            f"{default!r} is benign, adding it to rules.yaml as `benign:` does as well."
        )
