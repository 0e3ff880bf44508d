"""Serves the rules to the engine, through pulumi-policy."""

import threading
from datetime import UTC, datetime
from typing import Any

import pulumi_policy
from google.protobuf.json_format import MessageToDict
from pulumi_policy import policy as library
from pulumi_policy.deserialize import deserialize_properties

from ..catalog.intents import Options
from . import config
from .rules import RULES, Rule
from .subject import Subject

NAME = "onchange"
_current = threading.local()


def _read_each_resource_once() -> None:
    """Hands the rules their resource directly. This is why pulumi-policy is pinned to one version.

    The library converts the inputs again for every rule, which would make the pack the slowest part of a
    preview, and hides them behind a proxy that turns a rule advisory as soon as it reads an unknown.
    """
    servicer: Any = library._PolicyAnalyzerServicer
    analyze = servicer.Analyze

    def analyze_once(self: Any, request: Any, context: Any) -> Any:
        options = request.options
        _current.subject = Subject(
            request.urn,
            deserialize_properties(MessageToDict(request.properties)),
            Options.read(options.ignoreChanges),
            options.deleteBeforeReplace if options.deleteBeforeReplaceDefined else None,
            is_component=not request.provider.type and not request.type.startswith("pulumi:"),
        )
        for unused in ("properties", "provider", "options"):
            request.ClearField(unused)
        return analyze(self, request, context)

    servicer.Analyze = analyze_once


def _policy(rule: Rule) -> pulumi_policy.ResourceValidationPolicy:
    def validate(args: pulumi_policy.ResourceValidationArgs, report: Any) -> None:
        today = datetime.now(UTC).date()
        for message in config.violations(rule, _current.subject, args.get_config(), today):
            report(message, args.urn)

    return pulumi_policy.ResourceValidationPolicy(
        rule.name,
        rule.description,
        validate,
        pulumi_policy.EnforcementLevel(rule.level),
        pulumi_policy.PolicyConfigSchema(config.schema(rule)),
    )


def serve() -> None:
    _read_each_resource_once()
    pulumi_policy.PolicyPack(NAME, [_policy(rule) for rule in RULES])
