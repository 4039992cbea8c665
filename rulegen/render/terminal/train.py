"""What `rulegen train` prints when it is done."""

from pathlib import Path

from rulegen.findings.captures import LeftOut
from rulegen.findings.review import Review
from rulegen.render import sentences
from rulegen.render.environment import fill
from rulegen.render.terminal.alert_figures import alert_lines
from rulegen.render.terminal.layout import aligned
from rulegen.render.terminal.pruning import render_path
from rulegen.render.update import update_lines
from rulegen.render.wording import Wording, claim

_TOP_RULES = 5


def render_outcome(review: Review, folder: Path) -> str:
    return fill(
        "terminal/train.txt.j2",
        review=review,
        policy=review.rules,
        captures=_captures(review.left_out_captures),
        alert_lines=alert_lines,
        update_lines=update_lines,
        top_rules=review.rules.rules[:_TOP_RULES],
        wording=Wording(review.rules.schema),
        claim=claim(review.rules),
        path=render_path(review.pruning) if _asked_for_ccp(review) else None,
        say=sentences,
        folder=folder,
    )


def _captures(left_out: LeftOut) -> str:
    headings = ("capture", ">rows", *(f">{sentences.FIGURES[name]}" for name in left_out.figures))
    lines = (
        (name, f"{scores.rows:,}", *(sentences.rate(getattr(scores, f)) for f in left_out.figures))
        for name, scores in left_out.captures.items()
    )
    return aligned(headings, lines)


def _asked_for_ccp(review: Review) -> bool:
    options = review.provenance.options
    return bool(review.pruning) and (options.get("prune") == "ccp" or "ccp_alpha" in options)
