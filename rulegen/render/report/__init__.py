"""The auditor's page: one HTML file that needs no network, and no script to be read."""

from rulegen.findings.evaluation import Evaluation
from rulegen.findings.review import Review


def render_report(found: Review | Evaluation) -> str:
    from rulegen.render.report import page  # it loads every export, which evaluate seldom needs

    return page.of_training(found) if isinstance(found, Review) else page.of_evaluation(found)
