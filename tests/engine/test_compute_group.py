from tests.samples import component, raw, ref, secret

TWO_NETWORKS = [
    {"name": "net", "network_id": "net-1", "ip_addresses": {"n0": "10.0.0.10", "n1": "10.0.0.11"}},
    {"name": "fabric", "network_id": "net-2", "vnic_type": "direct", "no_security_groups": True},
]


def group(**more):
    return component("ComputeGroup", **more)


def test_ports_volumes_and_floating_ips_outlive_a_replaced_server(project, other_project):
    other_project.up(*(raw("openstack.blockstorage.Volume", n, name=f"a-{n}-home", size=5) for n in ("n0", "n1")))
    whole = {
        "nodes": ["n0", "n1"],
        "networks": TWO_NETWORKS,
        "extra_volumes": {"data": {"size": 10}, "home": {}},
        "floating_ips": {"n1": "203.0.113.1"},
        "floating_ip_network": "net",
    }
    project.up(group(**whole))
    before = project.outputs()["inventory"]["a"]["a_a"]["hosts"]["a-n1"]
    journal = project.deploy(group(**whole, image_id="image-2"), pack=True)
    assert {entry["type"].rpartition(":")[2] for entry in journal} == {"Instance", "VolumeAttach"}
    order = [(entry["action"], entry["name"]) for entry in journal]
    steps = [("delete", "a-n1-data"), ("delete", "a-n1"), ("create", "a-n1"), ("create", "a-n1-data")]
    assert sorted(steps, key=order.index) == steps
    after = project.outputs()["inventory"]["a"]["a_a"]["hosts"]["a-n1"]
    assert after == before | {"instance_id": project.resources()["a-n1"]["id"]} != before
    assert (after["ansible_host"], set(after["volumes"])) == ("10.0.0.11", {"data", "home"})


def test_ignoring_images_works_for_volume_backed_nodes_and_turning_it_on_destroys_nothing(project):
    project.up(group(volume_backed=True))
    edit = {"ignore_image_changes": True, "image_id": "image-2", "root_volume_size": 80}
    assert project.deploy(group(volume_backed=True, **edit), pack=True) == []
    assert project.pending() == {
        "n0": {"image": {"current": "image-1", "target": "image-2"}, "root_volume_size": {"current": 40, "target": 80}}
    }
    assert project.outputs()["inventory"]["a"]["a_a"]["vars"] == {"image_id": "image-2"}


def test_pending_shrinks_once_slurm_has_rebuilt_a_node_which_is_not_rebuilt_again(project):
    def program(image, intent):
        return group(nodes=["n0", "n1"], image_id=image, on_change={"image": intent})

    project.up(program("image-1", "ignore"))
    project.up(program("image-2", "ignore"))
    assert set(project.pending()) == {"n0", "n1"}
    project.cloud.drift("a-n0", "imageId", "image-2")
    project.cloud.drift("a-n0", "powerState", "shutoff")
    project.cloud.drift("a-n0-net", "binding.profile", '{"written": "by Nova"}')
    reviewed = project.review("--refresh")
    assert (reviewed["changes"], [held["member"] for held in reviewed["deferred"]]) == ([], ["n1"])
    assert project.up(flags=["--refresh"]) == []
    assert set(project.pending()) == {"n1"}
    assert project.deploy(program("image-2", "in_place")).actions() == {"a-n1": ["rebuild"]}


def test_a_new_network_or_a_new_pin_replaces_and_the_review_names_the_cause(project):
    def program(networks, node):
        return group(networks=networks, nodes=["n0", "n1"]), component("ComputeGroup", "b", pin_to={"n0": node})

    project.up(*program(TWO_NETWORKS, "ironic-1"))
    journal = project.deploy(*program(TWO_NETWORKS[:1], "ironic-2"))
    assert journal.of("a-n0") == journal.of("b-n0") == ["delete", "create"]
    causes = {change["name"]: change["properties"] for change in project.report["changes"]}
    assert causes["a-n0"] == [{"path": "networks[1]", "effect": "replace"}]
    assert causes["b-n0"] == [{"path": "availabilityZoneHints", "effect": "replace"}]


def test_a_floating_ip_moves_between_nodes_and_stays_associated_however_it_is_given(project):
    project.up(group(nodes=["n0", "n1"], floating_ips={"n0": "203.0.113.1"}))
    [moved] = project.deploy(group(nodes=["n0", "n1"], floating_ips={"n1": secret("203.0.113.1")}))
    assert (moved["action"], "203" in moved["name"]) == ("update", False)
    assert project.live(moved["name"])["portId"] == project.resources()["a-n1-net"]["id"]


def test_a_volume_grows_and_dropping_its_size_does_not_delete_it(project):
    project.up(group(extra_volumes={"data": {"size": 10}}))
    assert project.deploy(group(extra_volumes={"data": {"size": 20}})).actions() == {"a-n0-data": ["update"]}
    assert project.up(group(extra_volumes={"data": {}})) == []
    assert "stay in the cloud with their data: a-n0-data" in project.output


def test_a_saved_plan_holds_where_a_floating_ip_comes_from_the_same_update(project):
    address = raw("openstack.networking.FloatingIp", "ip", pool="public")
    project.write(address, component("ComputeGroup", floating_ips={"n0": ref("ip", "address")}))
    project.env["PULUMI_EXPERIMENTAL"] = "true"
    project.pulumi("preview", "--save-plan", "plan.json")
    assert len(project.up(flags=["--plan", "plan.json"])) == 4
    assert project.deploy() == []


def test_a_volume_takes_the_providers_other_inputs(project):
    def group(**volume):
        return component("ComputeGroup", extra_volumes={"data": {"size": 1, **volume}})

    project.up(group(volume_type="hdd"))
    assert project.fails(group(volume_args={"size": 2}), saying="volume_args.size: is set by the component") == []
    retyped = group(volume_type="ssd", volume_args={"volume_retype_policy": "on-demand"})
    assert project.up(retyped).actions() == {"a-n0-data": ["update"]}
    [volume] = (one for one in project._state() if one["type"].endswith(":Volume"))
    assert volume["inputs"]["volumeRetypePolicy"] == "on-demand"


def test_a_larger_root_volume_wipes_no_server_until_it_is_rolled(project):
    project.up(component("ComputeGroup", volume_backed=True))
    assert project.deploy(component("ComputeGroup", volume_backed=True, root_volume_size=80), pack=True) == []
    assert project.pending() == {"n0": {"root_volume_size": {"current": 40, "target": 80}}}
    project.run("onchange", "roll", "n0", "--yes")
    assert project.live("a-n0")["blockDevices"][0]["volumeSize"] == 80
