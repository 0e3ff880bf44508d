from real.scenarios.both import on_both_clouds
from real.stack import PACK

TWO = ("0", "1")


@on_both_clouds
def test_everyday_edits_disturb_only_the_servers_that_they_must(trial):
    cloud = trial.cloud
    address, security_group = cloud.make_floating_ip(), cloud.make_security_group()
    private, second, own = trial.network("private"), trial.network("second"), cloud.make_network()

    def fixed(name, *hosts):
        addresses = {node: f"192.0.2.{host}" for node, host in zip(TWO, hosts, strict=False)}
        return [{"name": name, "network_id": own, "ip_addresses": addresses}]

    first = trial.deploy(
        trial.group("quiet", TWO, extra_volumes={"data": {"size": 1}}, floating_ips={"0": address}),
        trial.group("joined"),
        trial.group("renamed", networks=fixed("private", 11)),
        trial.group("readdressed", TWO, networks=fixed("private", 12, 13), max_unavailable=1),
    ).after
    edited = trial.deploy(
        trial.group(
            "quiet",
            TWO,
            extra_volumes={"data": {"size": 2}},
            floating_ips={"1": address},
            security_group_ids=[security_group],
            gateway_ip="10.0.0.1",
        ),
        trial.group("joined", networks=[private, second]),
        trial.group("renamed", networks=fixed("cluster", 11)),
        trial.group("readdressed", TWO, networks=fixed("private", 14, 15), max_unavailable=1),
    )
    after = edited.after

    assert edited.effects == {"joined-0": "replace"}
    for name, floating_ips in {"quiet-0": [], "quiet-1": [address]}.items():
        assert (after[name].ports, after[name].volumes) == (first[name].ports, dict.fromkeys(first[name].volumes, 2))
        assert (after[name].floating_ips, after[name].security_groups) == (floating_ips, [security_group])
        assert after[name].metadata["gateway_ip"] == "10.0.0.1"
    assert first["joined-0"].ports.items() < after["joined-0"].ports.items()
    for name, host in {"renamed-0": 11, "readdressed-0": 14, "readdressed-1": 15}.items():
        assert list(after[name].ports.values()) == [f"192.0.2.{host}"]
        assert after[name].metadata["access_ip"] == f"192.0.2.{host}"
    trial.assert_settled()


@on_both_clouds
def test_a_targeted_replacement_keeps_its_volume_and_a_floating_ip_can_change_groups(trial):
    address, image = trial.cloud.make_floating_ip(), trial.cloud.image_id("image-b")

    def program(holder, **edit):
        held = {holder: {"floating_ips": {"0": address}}}
        return (
            trial.group("one", extra_volumes={"data": {"size": 1}}, **held.get("one", {}), **edit),
            trial.group("other", **held.get("other", {}), **edit),
        )

    first = trial.deploy(*program("one")).after
    moved = trial.deploy(*program("other"))
    assert (moved.after["one-0"].floating_ips, moved.after["other-0"].floating_ips) == ([], [address])

    targeted = trial.deploy(*program("other", image_id=image), flags=("--target=**::one-0", "--target-dependents"))
    assert targeted.effects == {"one-0": "replace"}
    assert targeted.after["one-0"].volumes == first["one-0"].volumes


@on_both_clouds
def test_the_review_foretells_what_depends_on_the_values_and_on_the_cloud(trial):
    cloud = trial.cloud
    flavor, security_group = cloud.make_flavor(), cloud.make_security_group()

    def program(size=2, flavor=flavor, **port):
        network = trial.network("private", **port)
        guarded = {} if port.get("no_security_groups") else {"security_group_ids": [security_group]}
        return trial.group("node", extra_volumes={"data": {"size": size}}, flavor=flavor, networks=[network], **guarded)

    first = trial.deploy(program()).after

    for edit in ({"size": 1}, {"vnic_type": "direct"}):
        trial.stack.write(program(**edit))
        assert "will fail" in trial.review("--fail-on=delete", fails=True)["verdict"], edit
        assert trial.up(PACK, fails=True).after == first
        trial.stack.pulumi("refresh", "--skip-preview")

    cut_off = trial.deploy(program(no_security_groups=True))
    assert (cut_off.effects, cut_off.after["node-0"].security_groups) == ({}, [])
    assert [change["name"] for change in trial.report["changes"] if change["outage"]] == ["node-0-private"]

    cloud.delete_flavor(flavor)
    trial.stack.pulumi("refresh", "--skip-preview")
    resized = trial.deploy(program(flavor="large", no_security_groups=True))
    assert resized.effects == {"node-0": "replace"}
    assert resized.after["node-0"].belongings == first["node-0"].belongings
