"""A whole cluster on the real engine: what it makes, and that no edit loses its volumes or a node."""

from tests.samples import secret

GENERAL = {"nodes": ["c0", "c1"], "flavor": "small", "extra_volumes": {"scratch": {"size": 1}}}


def cluster(name="hpc", opts="None", **more):
    args = {
        "cluster_name": "hpc",
        "image_id": "image-1",
        "networks": [{"name": "net", "network_id": "net-1", "subnet_id": "subnet-1"}],
        "control": {"flavor": "small"},
        "compute": {"general": GENERAL},
        "state_volume_size": 200,
    }
    return f"made['a'] = onchange.SlurmCluster({name!r}, {args | more!r}, {opts})"


def test_a_node_changes_group_and_the_control_node_is_replaced_and_nothing_is_lost(project):
    project.up(cluster(), flags=["--policy-pack", project.pack])
    hosts = project.outputs()["inventory"]["a"]["hpc_general"]["hosts"]

    split = {"general": GENERAL | {"nodes": ["c0"]}, "big": GENERAL | {"nodes": ["c1"]}}
    split["big"] |= {"flavors": {"c1": "large"}}
    done = project.deploy(cluster(compute=split, control={"flavor": "small", "image_id": "image-2"})).effects()
    assert sorted(done.values()) == ["replace", "replace", "replace", "restart"]
    assert {name for (_, name), effect in done.items() if effect == "replace"} == {
        f"hpc-control-control{suffix}" for suffix in ("", "-state", "-home")
    }
    assert project.outputs()["inventory"]["a"]["hpc_big"]["hosts"] == {"hpc-c1": hosts["hpc-c1"]}


def test_no_edit_loses_the_state_or_home_volume_and_destroy_needs_no_flag(project):
    plain = {"compute": {}}
    project.up(cluster(**plain))
    everything = cluster(
        **plain, cluster_name="new", state_volume_provisioning="attach", home_volume_provisioning="none"
    )
    assert project.fails(everything, saying="cluster_name: cannot change from hpc") == []
    assert project.fails(cluster(**plain, state_volume_size=None), saying="Give at least 200") == []
    assert project.fails(cluster(**plain, home_volume_type=secret("ssd")), saying="home_volume_type: is not") == []
    assert project.up(cluster("renamed", **plain)) == []
    kept = {"state_volume_provisioning": "attach"}
    assert project.up(cluster("renamed", **plain, **kept)) == []
    deferred = {"state_dir": "/srv/state", "on_change": {"user_data": "ignore"}}
    assert (
        project.fails(
            cluster("renamed", **plain, **kept, **deferred), saying="state_dir: changes the control node's mounts"
        )
        == []
    )
    project.write(cluster("renamed", **plain, **kept, image_id="image-2", on_change={"image": "ignore"}))
    assert [held["member"] for held in project.review()["deferred"]] == ["control"]
    assert project.fails(cluster("renamed", **plain), saying="a new, empty volume would take the place") == []

    project.pulumi("destroy", "--skip-preview")
    with project.cloud.store.transaction():
        assert {record.state["name"] for record in project.cloud.store.everything()} == {"hpc-state", "hpc-home"}


def test_the_control_node_goes_first_and_its_failure_stops_the_rest(project):
    script = 'echo "$ONCHANGE_MEMBER" >> drained; [ ! -e "busy-$ONCHANGE_MEMBER" ]'
    rolling = {"rollout": {"drain": ["sh", "-c", script]}, "max_unavailable": 3, "home_volume_provisioning": "none"}
    compute = {"general": {"nodes": ["c0"], "flavor": "small"}}
    project.up(cluster(**rolling, compute=compute))

    (project.folder / "busy-control").touch()
    edited = cluster(**rolling, compute=compute, image_id="image-2")
    assert project.fails(edited, saying="SlurmCluster 'hpc' stopped at control") == []
    (project.folder / "busy-control").unlink()
    assert [entry["name"] for entry in project.up()][-2:] == ["hpc-general-c0"] * 2
    assert (project.folder / "drained").read_text().split() == ["control", "control", "c0"]

    emptied = cluster(**rolling, compute={}, image_id="image-2")
    assert project.fails(emptied, saying="cannot drain c0, because the group 'general' has been removed") == []


def test_the_volumes_follow_a_cluster_whose_parent_gets_a_parent(project):
    def under(outer):
        site = f"pulumi.ComponentResource('my:index:Site', 'site', None, pulumi.ResourceOptions(parent={outer}))"
        return cluster(opts=f"pulumi.ResourceOptions(parent={site})", compute={}, home_volume_provisioning="none")

    project.up(under(None))
    assert project.up() == []
    project.write(under("pulumi.ComponentResource('my:index:Region', 'region')"))
    assert "hpc-state" not in [change["name"] for change in project.review()["changes"]]
