"""The edits whose updates the fourth law stops."""

from dataclasses import dataclass, replace

from tests.samples import FLEETS, IMAGE, Code, component, members

NODES = ["n0", "n1"]
SHAPE = {"ComputeGroup": "flavor", "VsiSet": "profile", "GceInstanceSet": "machine_type"}
# The environment gives the timeout, which is short only in an update where a health check is to fail.
ROLLOUT = {
    "drain": ["sh", "service.sh", "drain"],
    "ready": ["sh", "service.sh", "ready"],
    "timeout_seconds": Code("float(__import__('os').environ.get('PATIENCE', 600))"),
}


@dataclass(frozen=True)
class Edit:
    before: tuple
    after: tuple
    old: str
    new: str
    """What the cloud has of every machine before the edit, and after it."""
    elsewhere: tuple = ()
    """The program of another stack, which is deployed first."""
    adopted: str = ""
    """The member that the edit takes over from it."""


def _value(line, old, new):
    return Edit((line(old),), (line(new),), old, new)


def _edits(**more):
    def fleet(kind, name="a", nodes=NODES, **own):
        return component(kind, name, **members(kind, nodes) | own | more)

    for kind in FLEETS:
        yield f"{kind}-replace", _value(lambda v, k=kind: fleet(k, **{IMAGE[k]: v}), "image-1", "image-2")
        yield f"{kind}-resize", _value(lambda v, k=kind: fleet(k, **{SHAPE[k]: v}), "small", "large")
        if not more:
            yield f"{kind}-add", Edit((fleet(kind, nodes=NODES[:1]),), (fleet(kind),), "image-1", "image-1")
    in_place = {"on_change": {"image": "in_place"}}
    yield "ComputeGroup-rebuild", _value(lambda v: fleet("ComputeGroup", image_id=v, **in_place), "image-1", "image-2")

    compute = {"general": {"nodes": NODES, "flavor": "small"}}
    cluster = {"compute": compute, "home_volume_provisioning": "none", **more}
    yield (
        "SlurmCluster-replace",
        _value(lambda v: component("SlurmCluster", image_id=v, **cluster), "image-1", "image-2"),
    )

    def bare_metal(system):
        return component("BareMetalServer", os_reference_code=system, **more)

    yield "BareMetalServer-reload", _value(bare_metal, "UBUNTU_22_64", "ROCKY_9_64")

    apart = fleet("ComputeGroup", "a", ["n0"]), fleet("ComputeGroup", "b", ["n1"], cluster_name="a")
    yield "ComputeGroup-move", Edit(apart, (fleet("ComputeGroup", image_id="image-2"),), "image-1", "image-2")

    # An adopted machine is first taken over as it is, so only the other one changes.
    ours, existing = {"nodes": ["n0"], **more}, {"n1": {"server": "ID-OF-Instance", "ports": {"net": "ID-OF-Port"}}}
    adopting = component("ComputeGroup", "b", cluster_name="a", nodes=["n1"], existing=existing, **more)
    resize = _value(lambda v: component("ComputeGroup", flavor=v, **ours), "small", "large")
    theirs = component("ComputeGroup", nodes=["n1"])
    yield "ComputeGroup-adopt", replace(resize, after=(*resize.after, adopting), elsewhere=(theirs,), adopted="n1")


def _pool(machine_type, intent):
    return component("GkeNodePool", node_config={"machine_type": machine_type}, on_change={"machine": intent})


EDITS = {
    **dict(_edits()),
    "GkeNodePool-replace": _value(lambda v: _pool(v, "replace"), "e2-small", "e2-large"),
    "GkeNodePool-roll": _value(lambda v: _pool(v, "in_place"), "e2-small", "e2-large"),
    **{f"{name}-rollout": edit for name, edit in _edits(rollout=ROLLOUT)},
}
