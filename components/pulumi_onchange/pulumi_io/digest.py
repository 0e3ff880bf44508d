"""The output of `pulumi preview --json`, and our saved previews.

A saved preview is that document with one more key, `onchange`, for what only the engine's events have.
"""

from collections.abc import Iterator, Sequence

from ..common import paths
from . import parts
from .model import Preview, Step, Violation
from .parts import Json

_CHANGES = ("update", "replace", "delete")


def matches(document: Json) -> bool:
    return isinstance(document, dict) and bool(document.keys() & {"steps", "diagnostics", "changeSummary"})


def read(document: Json) -> Preview:
    ours = document.get("onchange") or {}
    outputs = {urn: dict(values) for urn, values in ours.get("outputs", {}).items()}
    for urn, pending in ours.get("pending", {}).items():
        outputs.setdefault(parts.urn(urn), {})["pending"] = pending
    if not document.get("steps") and (document.get("changeSummary") or {}).keys() & _CHANGES:
        raise ValueError("its summary counts changes, but it has no steps")
    flags = ours.get("flags")
    return Preview(
        list(_with_drift_as_refresh(parts.under_new_urns([_step(step) for step in document.get("steps") or ()]))),
        [parts.notice(n.get("severity", ""), n.get("urn"), n["message"]) for n in document.get("diagnostics") or ()],
        [Violation(*parts.texts(*(v[key] for key in Violation._fields))) for v in ours.get("violations", ())],
        outputs,
        finished="changeSummary" in document and not ours.get("exit"),
        detailed=bool(ours) and ours.get("detailed", True),
        flags=None if flags is None else list(parts.texts(*flags)),
        secrets=parts.texts(ours.get("secrets", ""))[0],
    )


def _step(step: Json) -> Step:
    old, new = step.get("oldState"), step.get("newState")
    kinds = {path: change["kind"] for path, change in (step.get("detailedDiff") or {}).items()}
    return Step(
        step["op"],
        parts.urn(step["urn"]),
        parts.resource(old) if old else None,
        parts.resource(new) if new else None,
        parts.diff(kinds, step.get("diffReasons") or (), step.get("replaceReasons") or ()),
    )


def _with_drift_as_refresh(steps: Sequence[Step]) -> Iterator[Step]:
    """With --refresh, newer CLIs write the drift that they find as an update or a delete, ahead of the real step."""
    last = {step.urn: step for step in steps}
    seen = set()
    for step in steps:
        is_ahead = step.urn not in seen and step is not last[step.urn] and not _is_leftover(step)
        is_drift = is_ahead and step.op in ("update", "delete") and not _is_leftover(last[step.urn])
        seen.add(step.urn)
        yield step._replace(op="refresh") if is_drift else step


def _is_leftover(step: Step) -> bool:
    return bool(step.old and step.old.condemned and step.op in ("delete", "delete-replaced"))


def write(preview: Preview) -> Json:
    """The inverse of `read`. It leaves out what no review needs, such as triggers, which Pulumi does not mask."""
    outputs = preview.outputs
    ours = {
        "violations": [violation._asdict() for violation in preview.violations],
        "pending": {urn: values.get("pending") or {} for urn, values in outputs.items()},
        "outputs": {urn: {key: values[key] for key in values if key != "pending"} for urn, values in outputs.items()},
        "detailed": preview.detailed,
        "flags": preview.flags,
        "secrets": preview.secrets,
        "exit": int(not preview.finished),
    }
    summary: dict[str, int] = {}
    for step in preview.steps:
        summary[step.op] = summary.get(step.op, 0) + 1
    notices = [notice._asdict() for notice in preview.notices]
    steps = [_step_json(step) for step in preview.steps]
    return {"steps": steps, "diagnostics": notices, "changeSummary": summary, "onchange": ours}


def _step_json(step: Step) -> Json:
    sides = {"oldState": step.old, "newState": step.new}
    states = {key: parts.resource_json(state) for key, state in sides.items() if state}
    kinds = {paths.show(path): {"kind": "update-replace" if forces else "update"} for path, forces in step.diff.items()}
    return {"op": step.op, "urn": step.urn, **states, "detailedDiff": kinds or None}
