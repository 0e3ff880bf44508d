"""Saved previews in the shape that the engine writes, for sizes and contents that are slow to deploy."""

from pulumi_onchange.catalog import builtin
from pulumi_onchange.pulumi_io import digest
from pulumi_onchange.review.gate import Gate
from pulumi_onchange.review.report import Report

SERVER = "openstack:compute/instance:Instance"
PORT = "openstack:networking/port:Port"
VOLUME = "openstack:blockstorage/volume:Volume"
GCE = "gcp:compute/instance:Instance"
GROUP = "onchange:index:ComputeGroup"


def urn(name, token=SERVER, parent=""):
    parent_type = f"{parent.split('::')[2]}$" if "::" in parent else ""
    return f"urn:pulumi:dev::project::{parent_type}{token}::{name}"


def step(op, name, old, new, token=SERVER, parent="", diff=None, state=None, **options):
    """`diff` is what the provider reports, `state` adds to the old outputs, and `options` to both sides."""
    own = urn(name, token, parent)
    common = {"urn": own, "custom": not token.startswith("onchange:"), "type": token, "parent": parent} | options
    sides = {
        "oldState": old is not None and common | {"id": f"{name}-id", "inputs": old, "outputs": old | (state or {})},
        "newState": new is not None and common | {"inputs": new},
    }
    kind = "update-replace" if "replace" in op else "update"
    detailed = {path: {"kind": kind} for path in diff or ()}
    return {"op": op, "urn": own, "detailedDiff": detailed} | {key: side for key, side in sides.items() if side}


def same(name, inputs, token=SERVER, **more):
    return step("same", name, inputs, inputs, token, **more)


def update(name, old, new, token=SERVER, **more):
    changed = [key for key in old | new if old.get(key) != new.get(key)]
    return step("update", name, old, new, token, **{"diff": changed} | more)


def replacement(name, old, new, token=SERVER, **more):
    """The steps of one that deletes first."""
    changed = [key for key in old | new if old.get(key) != new.get(key)]
    ops = ("delete-replaced", "replace", "create-replacement")
    return [step(op, name, old, None if op == ops[0] else new, token, **{"diff": changed} | more) for op in ops]


def wipe(name, image="image-2", **more):
    return update(name, {"imageId": "image-1"}, {"imageId": image}, **more)


def preview(*steps, violations=(), pending=None, warnings=None, **ours):
    ours |= {"violations": list(violations), "pending": pending or {}}
    notices = [{"urn": own, "severity": "warning", "message": text} for own, text in (warnings or {}).items()]
    return {"steps": list(steps), "diagnostics": notices, "changeSummary": {}, "onchange": ours}


def review(saved, fail_on=None, accepted=(), catalog=None):
    return Report.of(digest.read(saved), catalog or builtin(), Gate(fail_on, accepted=accepted))


def gated(*steps, **more):
    """The report under the default gate."""
    return Report.of(digest.read(preview(*steps, **more)), builtin(), Gate(default=builtin()))
