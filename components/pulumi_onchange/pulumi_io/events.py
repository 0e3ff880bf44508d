"""The engine's events: an `--event-log`, a streamed preview, or what Pulumi Cloud keeps of a run."""

import re
from collections.abc import Iterable, Sequence

from ..common import page_line, waiver_line
from ..common.urns import is_component
from . import parts
from .model import Preview, Step, Values, Violation
from .parts import Json

_COLOUR = re.compile(r"<\{%.*?%\}>|\x1b\[[0-9;]*m")


def found_in(documents: Sequence[Json]) -> list[Json]:
    """The events, which come one to a line, in a list, or in Pulumi Cloud's pages. Empty for another kind of file."""
    events = []
    for document in documents:
        page = document.get("events", document) if isinstance(document, dict) else document
        events += page if isinstance(page, list) else [page]
    is_log = all(isinstance(event, dict) and not event.keys() & {"steps", "deployment"} for event in events)
    return events if is_log and any(key.endswith("Event") for event in events for key in event) else []


def read(events: Iterable[Json]) -> Preview:
    steps: list[Step] = []
    notices, violations, finished = [], [], False
    outputs: dict[str, Values] = {}
    imports: dict[str, int] = {}
    for event in events:
        if begun := event.get("resourcePreEvent"):
            steps.append(step := _step(begun["metadata"]))
            finished = False
            if step.op.startswith("import"):
                imports[step.urn] = len(steps) - 1
        elif (ended := event.get("resOutputsEvent")) and ended["metadata"]["op"] != "refresh":
            step = _step(ended["metadata"])
            if step.op.startswith("import"):
                # Only now has the engine read the resource and compared it.
                steps.append(step)
                if step.urn in imports:
                    steps[imports[step.urn]] = steps.pop()
            elif step.new and is_component(step.new.type):
                outputs[step.urn] = step.new.outputs
        elif policy := event.get("policyEvent"):
            violations.append(_violation(policy))
        elif (notice := event.get("diagnosticEvent")) and notice["severity"] != "debug":
            notices.append(parts.notice(notice["severity"], notice.get("urn"), _COLOUR.sub("", notice["message"])))
        elif "summaryEvent" in event:
            finished = True
    return Preview(parts.under_new_urns(steps), notices, list(dict.fromkeys(violations)), outputs, finished)


def refreshed(events: Iterable[Json]) -> list[Step]:
    """What a refresh read. `new` is None for a resource that it did not find."""
    ended = (_step(event["resOutputsEvent"]["metadata"]) for event in events if event.get("resOutputsEvent"))
    return [step._replace(new=None) if step.op == "delete" else step for step in ended if step.old and step.old.custom]


def _step(step: Json) -> Step:
    old, new = step.get("old"), step.get("new")
    kinds = {path: change["diffKind"] for path, change in (step.get("detailedDiff") or {}).items()}
    return Step(
        step["op"],
        parts.urn(step["urn"]),
        parts.resource(old) if old else None,
        parts.resource(new) if new else None,
        parts.diff(kinds, step.get("diffs") or (), step.get("keys") or ()),
    )


def _violation(policy: Json) -> Violation:
    # The first line is the rule's description, where there is more than that.
    lines = _COLOUR.sub("", policy["message"]).strip().split("\n")
    message = page_line.portable("\n".join(lines[1:] or lines))
    about, level = policy.get("resourceUrn", ""), policy["enforcementLevel"]
    reasons = {exception["id"]: exception["reason"] for exception in policy.get("exceptions") or ()}
    # The event keeps the rule's level, though the engine lets the violation pass.
    if reasons and (level == "mandatory" or not waiver_line.split(message)[1]):
        level, message = "advisory", f"{message}\n{waiver_line.write(waiver_line.of_exceptions(reasons))}"
    return Violation(*parts.texts(policy["policyName"], about, level, message))
