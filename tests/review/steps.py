"""Saved previews in the shape that the engine writes, for sizes and contents that are slow to deploy."""

SERVER = "openstack:compute/instance:Instance"


def update(name, old, new, token=SERVER, parent=""):
    urn = f"urn:pulumi:dev::project::{token}::{name}"
    state = {"urn": urn, "custom": True, "type": token, "parent": parent}
    return {
        "op": "update",
        "urn": urn,
        "oldState": state | {"inputs": old, "outputs": old},
        "newState": state | {"inputs": new},
        "detailedDiff": {key: {"kind": "update"} for key in new},
    }


def wipe(name, image="image-2", **more):
    return update(name, {"imageId": "image-1"}, {"imageId": image}, **more)


def preview(*steps, violations=(), pending=None):
    ours = {"violations": list(violations), "pending": pending or {}}
    return {"steps": list(steps), "changeSummary": {}, "onchange": ours}
