"""The state and home volumes of a SlurmCluster, and the edits that would cut the cluster off from one."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..common import paths
from ..common.problems import Problem
from ..plan.layout import Child, Layout, Member, Site
from ..plan.lazy import Lookup, peek
from ..plan.planner import Plan, Planned
from ..plan.prior.deletable import RETAINED_BY_0_2
from ..plan.prior.state import Stored
from .compute_group_args import VOLUME
from .nodes import ATTACHMENT, volume_inputs
from .slurm_cluster_args import CONTROL, STATE_DIR, Provisioning, SlurmClusterArgs, provisioning
from .slurm_cluster_groups import CLUSTER_NAME, deployed_groups, groups_of

_SIZES = {"state": 150, "home": 100}


def layout(site: Site, args: SlurmClusterArgs) -> Layout:
    """The cluster's own children. Its machines are those of its groups."""
    shared, retain = Member(""), args.get("retain_volumes", True)
    ids: dict[str, object] = {}
    names = {key: f"{args['cluster_name']}-{key}" for key in _SIZES}
    for key, way in provisioning(args).items():
        name, cloud_name = f"{site.name}-{key}", names[key]
        if way is Provisioning.ATTACH:
            lookup = Lookup(VOLUME, args.get("names", {}).get(cloud_name, cloud_name), f"{key}_volume_provisioning")
            ids[key] = shared.looked_up[VOLUME, name] = lookup
        elif way is Provisioning.MANAGE:
            size, volume_type = args.get(f"{key}_volume_size", _SIZES[key]), args.get(f"{key}_volume_type")
            inputs = volume_inputs(cloud_name, site, size, volume_type)
            if args.get("retain_volumes"):
                # Stacks have this in place of the usual metadata.
                inputs["metadata"] = {RETAINED_BY_0_2: "true"}
            ids[key] = shared.add(Child(VOLUME, name, inputs, _existing(args, key), retain=retain)).output()
    retained = dict.fromkeys(_SIZES, retain)
    return Layout(
        [], {"volume_ids": ids}, shared=shared, retain_volumes=retain, retained=retained, more_names=names.values()
    )


def refusals(args: SlurmClusterArgs, plan: Plan) -> Iterator[Problem]:
    control = deployed_groups(plan, args["cluster_name"]).get(CONTROL)
    for planned in plan.shared.children:
        key = planned.child.name.rpartition("-")[2]
        yield from _changed(key, args, planned)
        if control and not (planned.deployed or planned.child.import_id) and _is_attached(plan, control, key):
            afresh = "use none for one update" if key == "home" else "destroy the stack and deploy it again"
            yield Problem(
                f"{key}_volume_provisioning",
                f"is manage, so a new, empty volume would take the place of {planned.child.inputs['name']}. "
                f"Set it to attach. To start with an empty volume, {afresh}.",
            )
    if control:
        yield from _renamed(args["cluster_name"], control)
        yield from _unmounted(args, control) if groups_of(args)[0].defers_user_data else ()
    elif "existing" in args["control"] and not plan.prior.component:
        for key in (key for key, way in provisioning(args).items() if way is not Provisioning.NONE):
            if not _existing(args, key):
                yield Problem("control.existing.volumes", f"must have the id of the {key} volume.")


def _existing(args: SlurmClusterArgs, key: str) -> str | None:
    """The id that a volume had outside the stack."""
    found: str | None = paths.get(args["control"].get("existing"), ("volumes", key))
    return found


def _is_attached(plan: Plan, control: Stored, key: str) -> bool:
    return bool(plan.prior.stack.child(control, (ATTACHMENT, f"{control.parts.name}-{CONTROL}-{key}")))


def _changed(key: str, args: Mapping[str, Any], planned: Planned) -> Iterator[Problem]:
    if not planned.deployed:
        return
    state, inputs = planned.deployed.state, paths.children(peek(dict(planned.child.inputs)))
    had, size, volume_type = state.at(("size",)), inputs["size"], inputs.get("volume_type")
    if isinstance(had, int) and isinstance(size, int) and size < had:
        where, least = f"{key}_volume_size", "its size" if state.is_secret(("size",)) else had
        cause = "is less than" if where in args else f"is {size} by default, which is less than"
        yield Problem(where, f"{cause} {inputs['name']} has, and a volume cannot shrink. Give at least {least}.")
    if volume_type and not paths.is_unknown(volume_type) and state.at(("volumeType",)) not in (volume_type, None):
        yield Problem(
            f"{key}_volume_type",
            f"is not the type of {inputs['name']}. Put the old value back, or retype the volume with "
            "`openstack volume set --type` and run `pulumi refresh` first.",
        )


def _renamed(cluster_name: str, control: Stored) -> Iterator[Problem]:
    """Volumes are found by the cluster's name, and Slurm refuses a state that was saved under another."""
    had = control.state.at(CLUSTER_NAME)
    if had and had != cluster_name:
        yield Problem(
            "cluster_name",
            f"cannot change from {had}: every node would be replaced, and Slurm could not use its state. Put it back. "
            "To move the volumes to a new cluster, destroy this one, and rename them in the cloud.",
        )


def _unmounted(args: SlurmClusterArgs, control: Stored) -> Iterator[Problem]:
    """For a control node that keeps its user data. The playbooks would fill its root disk, which no edit spares."""
    reason = (
        "changes the control node's mounts, but they are in its user data, whose changes are ignored. "
        "Set control.on_change.user_data to replace for this update."
    )
    had_dir = control.state.at(("inventory", CONTROL, "vars", "appliances_state_dir"))
    if had_dir and had_dir != args.get("state_dir", STATE_DIR):
        yield Problem("state_dir", reason)
    had_home = control.state.at(("inventory", "all", "vars", "cluster_home_volume"))
    if had_home is False and provisioning(args)["home"] is not Provisioning.NONE:
        yield Problem("home_volume_provisioning", reason)
