"""What `rulegen train` prints when it is done."""

from pathlib import Path

from rulegen.findings.review import Review
from rulegen.render import sentences
from rulegen.render.environment import fill
from rulegen.render.terminal.pruning import render_path
from rulegen.render.wording import Wording, claim

_TOP_RULES = 5


def render_outcome(review: Review, folder: Path) -> str:
    return fill(
        "terminal/train.txt.j2",
        review=review,
        policy=review.rules,
        top_rules=review.rules.rules[:_TOP_RULES],
        wording=Wording(review.rules.schema),
        claim=claim(review.rules),
        path=render_path(review.pruning) if _asked_for_ccp(review) else None,
        say=sentences,
        folder=folder,
    )


def _asked_for_ccp(review: Review) -> bool:
    options = review.provenance.options
    return bool(review.pruning) and (options.get("prune") == "ccp" or "ccp_alpha" in options)
