"""Serves the rules to the engine, through pulumi-policy."""

import io
import json
import os
import sys
from collections.abc import Iterable
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import pulumi_policy
from google.protobuf.empty_pb2 import Empty
from google.protobuf.json_format import MessageToDict
from pulumi.runtime import proto
from pulumi_policy import policy as library

from .. import __version__
from ..catalog import Catalog
from ..common import autonaming
from ..common.errors import ToolError
from . import config, page, schema, team_catalog, wire
from .config import Config
from .judge import Declared, Docket, Judge, Verdict
from .rules import RULES, Rule

NAME = "onchange"
_FOLDER = Path(__file__).parents[2]


class _Analyzer:
    """Answers the engine in place of the library. This is why pulumi-policy is pinned to one version.

    The library gives all of a rule's findings one level, converts the inputs again for every rule, and hides them
    behind a proxy that turns a rule advisory as soon as it reads an unknown.
    """

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._config = Config()
        # An older engine gives the stack's config in the environment, and a newer one in a call.
        self._naming = autonaming.setting_in(json.loads(os.environ.get("PULUMI_CONFIG") or "{}"))
        # `pulumi policy analyze` does neither. It sends a state, and no program runs.
        self._is_state = "PULUMI_DRY_RUN" not in os.environ
        self._start()

    def _start(self) -> None:
        today = datetime.now(timezone.utc).date()
        self._judge = Judge(self._catalog, self._config, today, self._is_state, self._naming)
        self._docket = Docket()

    def configure_stack(self, request: Any, _context: object) -> object:
        self._naming, self._is_state = autonaming.setting_in(request.config), False
        self._start()
        return proto.AnalyzerStackConfigureResponse()

    def configure(self, request: Any, _context: object) -> object:
        document = {}
        for name, rule in request.policyConfig.items():
            level = proto.EnforcementLevel.Name(rule.enforcementLevel).lower()
            document[name] = MessageToDict(rule.properties) | {"enforcementLevel": level}
        self._config = Config.of(document)
        self._start()
        return Empty()

    def analyze(self, request: Any, _context: object) -> object:
        options = request.options
        declared = Declared(
            request.urn,
            wire.Inputs(request.properties),
            tuple(options.ignoreChanges),
            options.deleteBeforeReplace if options.deleteBeforeReplaceDefined else None,
            is_component=not request.provider.type and not request.type.startswith("pulumi:"),
        )
        return _response(self._judge.resource(declared, self._docket))

    def analyze_stack(self, request: Any, _context: object) -> object:
        """Only here does the engine say what each resource depends on."""
        docket, self._docket = self._docket, Docket()
        resources = request.resources if docket.waiting else ()
        return _response(docket.close({resource.urn: resource.dependencies for resource in resources}))


def _response(verdicts: Iterable[Verdict]) -> object:
    response = proto.AnalyzeResponse()
    for rule, urn, level, message, waiver, _ in verdicts:
        response.diagnostics.add(
            policyName=rule.name,
            policyPackName=NAME,
            policyPackVersion=__version__,
            description=rule.description,
            message="\n".join([rule.description, message, *([waiver.line] if waiver else [])]),
            urn=urn,
            enforcementLevel=proto.MANDATORY if level == "mandatory" else proto.ADVISORY,
        )
    return response


def _described(
    rule: Rule, properties: dict[str, dict[str, object]], entry: str
) -> pulumi_policy.ResourceValidationPolicy:
    # Pulumi Cloud keeps this URL, so a file on the publisher's machine would not do.
    web = page.web_address()
    return pulumi_policy.ResourceValidationPolicy(
        rule.name,
        rule.description,
        lambda _args, _report: None,
        pulumi_policy.EnforcementLevel(rule.level),
        pulumi_policy.PolicyConfigSchema({key: properties[key] for key in config.keys_of(rule)}),
        remediation_steps=entry,
        url=f"{web}#{rule.name}" if web else None,
    )


def serve() -> None:
    # If the library served through another class, its empty rules would pass everything.
    if "_PolicyAnalyzerServicer" not in pulumi_policy.PolicyPack.__init__.__code__.co_names:
        sys.exit("error: This version of pulumi-policy is not one that the pack knows. Install its requirements.txt.")
    try:
        catalog = team_catalog.load(_FOLDER)
    except ToolError as error:
        sys.exit(f"error: {error}")
    analyzer = _Analyzer(catalog)
    servicer: Any = library._PolicyAnalyzerServicer
    servicer.Configure = analyzer.configure
    servicer.ConfigureStack = analyzer.configure_stack
    servicer.Analyze = analyzer.analyze
    servicer.AnalyzeStack = analyzer.analyze_stack
    servicer.Remediate = lambda *_: proto.RemediateResponse()
    # The library does not flush the port that it prints, and under some Python hosts the engine would wait for ever.
    sys.stdout = io.TextIOWrapper(io.FileIO(sys.stdout.fileno(), "w", closefd=False), write_through=True)
    properties, entries = schema.properties(catalog), page.entries()
    policies: list[pulumi_policy.Policy] = [_described(rule, properties, entries[rule.name]) for rule in RULES]
    pulumi_policy.PolicyPack(NAME, policies, readme=page.FILE.read_text(encoding="utf-8"))
