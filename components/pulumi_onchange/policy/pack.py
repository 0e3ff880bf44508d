"""Serves the rules to the engine, through pulumi-policy."""

import threading
from datetime import UTC, datetime
from typing import Any

import pulumi_policy
from google.protobuf.json_format import MessageToDict
from pulumi.runtime import proto
from pulumi_policy import policy as library
from pulumi_policy.deserialize import deserialize_properties

from ..catalog.intents import Options
from . import config
from .rules import RULES, Rule
from .subject import Subject

NAME = "onchange"
_current = threading.local()


def _check_each_resource_once() -> None:
    """Runs the rules ahead of the library, which only reports. This is why pulumi-policy is pinned to one version.

    The library converts the inputs again for every rule, which would make the pack the slowest part of a
    preview, and hides them behind a proxy that turns a rule advisory as soon as it reads an unknown.
    """
    servicer: Any = library._PolicyAnalyzerServicer
    report = servicer.Analyze

    def analyze(self: Any, request: Any, context: Any) -> Any:
        subject, today = _subject(request), datetime.now(UTC).date()
        _current.messages = {
            rule.name: config.violations(rule, subject, self._get_policy_config(rule.name) or {}, today)
            for rule in RULES
        }
        if not any(_current.messages.values()):
            return proto.AnalyzeResponse()
        for unused in ("properties", "provider", "options"):
            request.ClearField(unused)
        return report(self, request, context)

    servicer.Analyze = analyze
    servicer.Remediate = lambda *_: proto.RemediateResponse()


def _subject(request: Any) -> Subject:
    options = request.options
    return Subject(
        request.urn,
        deserialize_properties(MessageToDict(request.properties)),
        Options.read(options.ignoreChanges),
        options.deleteBeforeReplace if options.deleteBeforeReplaceDefined else None,
        is_component=not request.provider.type and not request.type.startswith("pulumi:"),
    )


def _policy(rule: Rule) -> pulumi_policy.ResourceValidationPolicy:
    def validate(args: pulumi_policy.ResourceValidationArgs, report: Any) -> None:
        for message in _current.messages[rule.name]:
            report(message, args.urn)

    return pulumi_policy.ResourceValidationPolicy(
        rule.name,
        rule.description,
        validate,
        pulumi_policy.EnforcementLevel(rule.level),
        pulumi_policy.PolicyConfigSchema(config.schema(rule)),
    )


def serve() -> None:
    _check_each_resource_once()
    pulumi_policy.PolicyPack(NAME, [_policy(rule) for rule in RULES])
