"""Sigma rules as their users meet them: loaded, validated and converted by pySigma."""

from pathlib import Path

import pytest

NEED_THE_INTERNET = {"attacktag", "d3_fendtag"}


def load(files):
    collection = pytest.importorskip("sigma.collection").SigmaCollection
    from sigma.exceptions import SigmaRuleLocation

    return [
        collection.from_yaml(text, source=SigmaRuleLocation(Path(name))).rules[0]
        for name, text in files.items()
    ]


def issues(files):
    """The names of what pySigma's offline validators find."""
    rules = load(files)
    from sigma.validation import SigmaValidator
    from sigma.validators.core import validators

    offline = [check for name, check in validators.items() if name not in NEED_THE_INTERNET]
    return {type(issue).__name__ for issue in SigmaValidator(offline).validate_rules(rules)}


BACKENDS = {
    "sqlite": ("sqlite", "sqliteBackend"),
    "splunk": ("splunk", "SplunkBackend"),
    "kusto": ("kusto", "KustoBackend"),
    "lucene": ("elasticsearch", "LuceneBackend"),
    "eql": ("elasticsearch", "EqlBackend"),
}


def convert(files, backend, **settings):
    """Each rule, with its query."""
    module, name = BACKENDS[backend]
    converter = getattr(pytest.importorskip(f"sigma.backends.{module}"), name)(**settings)
    return [(rule, converter.convert_rule(rule)[0]) for rule in load(files)]
