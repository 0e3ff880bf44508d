"""With no option set."""

from real.scenarios.both import on_both_clouds
from real.stack import PACK


@on_both_clouds
def test_a_renamed_cluster_keeps_its_servers_and_a_destroyed_one_comes_back_on_its_volumes(trial):
    def cluster(name, group):
        args = {
            "cluster_name": "hpc",
            "image_id": trial.cloud.image_id("image-a"),
            "networks": [trial.network("private")],
            "control": {"flavor": "small"},
            "state_volume_size": 1,
            "home_volume_size": 2,
            "compute": {group: {"nodes": ["c0"], "flavor": "small", "extra_volumes": {"data": {"size": 1}}}},
        }
        return f"onchange.SlurmCluster({name!r}, {args!r})"

    trial.stack.write(cluster("old", "general"))
    first = trial.up(PACK).after
    renamed = trial.deploy(cluster("new", "batch"))
    assert (renamed.actions, renamed.after) == ([], first)

    trial.stack.pulumi("destroy", "--skip-preview")
    assert trial.cloud.servers() == {}
    back = trial.up(PACK).after
    assert {name: server.volumes for name, server in back.items()} == {
        name: server.volumes for name, server in first.items()
    }
    assert sorted(back["hpc-control"].volumes.values()) == [1, 2]
    trial.assert_settled()


@on_both_clouds
def test_the_provider_repeats_no_secret_in_clear(trial):
    cloud = trial.cloud
    secrets = {
        "image": cloud.image_id("image-a"),
        "network": cloud.make_network(),
        "address": "192.0.2.77",
        "floating": cloud.make_floating_ip(),
        "group": cloud.make_security_group(),
        "flavor": cloud.make_flavor(),
        "metadata": "hush-metadata",
        "tag": "hush-tag",
    }
    trial.stack.write(
        f"s = {{key: pulumi.Output.secret(value) for key, value in {secrets!r}.items()}}",
        f"""onchange.ComputeGroup("quiet", {{
            "cluster_name": "quiet", "nodes": ["0"], "image_id": s["image"], "flavor": s["flavor"],
            "networks": [
                {{"name": "own", "network_id": s["network"], "ip_addresses": {{"0": s["address"]}}}},
                {trial.network("private")!r},
            ],
            "floating_ips": {{"0": s["floating"]}}, "floating_ip_network": "private",
            "security_group_ids": [s["group"]], "metadata": {{"token": s["metadata"]}},
            "instance_args": {{"tags": [s["tag"]]}},
        }})""",
    )
    trial.up(PACK)
    trial.assert_settled()
    trial.stack.pulumi("refresh", "--skip-preview")
    state = trial.stack.pulumi("stack", "export")
    assert [key for key, value in secrets.items() if value in state] == []
