from real.google.api.messages import Request
from real.google.api.store import PROJECT, REGION, ZONES
from real.google.trial import effects
from real.stack import PACK
from real.waiting import until

ZONE = f"projects/{PROJECT}/zones/{ZONES[0]}"
POOLS = f"projects/{PROJECT}/locations/{REGION}/clusters/main/nodePools"
SCRIPT = "#!/bin/sh\ntrue\n"
DISTURBING = {"insert", "delete", "stop", "detachDisk", "deleteAccessConfig", "setSize"}
HARMLESS = dict.fromkeys(("db-0", "db-0-data", "batch"), "update")


def make(google, api, collection, body):
    google.answer(api, Request("POST", collection, {}, body))
    until("it is made", google.is_idle)


def identities(google):
    """Changes when a machine, a disk, an address or a pool is made anew."""
    found = {kind: google.resources(kind) for kind in ("instances", "disks", "addresses")}
    ids = {(kind, name): each["id"] for kind in found for name, each in found[kind].items()}
    return ids, google.pool_sizes()


def test_an_instance_and_a_pool_made_outside_are_adopted_undisturbed_and_then_live_like_any_other(google_trial, google):
    trial = google_trial
    make(google, "compute", f"{ZONE}/disks", {"name": "db-0-data", "sizeGb": "10", "type": "pd-balanced"})
    instance = {
        "name": "db-0",
        "machineType": f"{ZONE}/machineTypes/e2-small",
        "disks": [
            {"boot": True, "autoDelete": True, "initializeParams": {"sourceImage": "global/images/image-a"}},
            {"source": f"{ZONE}/disks/db-0-data", "deviceName": "data"},
        ],
        "networkInterfaces": [{"network": "global/networks/default"}],
        "metadata": {"items": [{"key": "startup-script", "value": SCRIPT}]},
    }
    make(google, "compute", f"{ZONE}/instances", instance)
    pool = {"name": "batch", "initialNodeCount": 1, "config": {"machineType": "e2-small"}}
    scaling = {"enabled": True, "minNodeCount": 1, "maxNodeCount": 9}
    make(google, "container", POOLS, {"nodePool": pool | {"autoscaling": scaling}})
    google.resize("batch", dict.fromkeys(ZONES, 4))
    first, made = identities(google), len(google.calls)

    def instances(**edit):
        ids = {"0": {"instance": f"{ZONE}/instances/db-0", "disks": {"data": f"{ZONE}/disks/db-0-data"}}}
        settings = {"startup_script": SCRIPT, "user_data_exact": True, "data_disks": {"data": {"size": 10}}}
        return trial.instances("db", existing=ids, **settings | edit)

    def batch(**edit):
        limits, config = {"min_node_count": 1, "max_node_count": 9}, {"machine_type": "e2-small"} | edit
        return trial.pool("batch", existing=f"{POOLS}/batch", autoscaling=limits, node_config=config)

    trial.stack.write(instances(machine_type="e2-medium"), batch(machine_type="e2-medium"))
    assert effects(trial.up(PACK, fails=True)).items() <= HARMLESS.items()
    assert "is e2-small on db-0 but e2-medium in the program" in trial.stack.output

    assert trial.deploy(instances(), batch()).items() <= HARMLESS.items()
    assert not DISTURBING & {call.verb for call in google.calls[made:]}
    assert identities(google) == first
    assert trial.pools("batch")[0]["nodeDrainConfig"] == {"respectPdbDuringNodePoolDeletion": True}
    trial.assert_settled()

    assert trial.deploy(instances(image="image-b"), batch(spot=True)) == {"db-0": "replace", "batch": "replace"}
    data = google.resources("disks")["db-0-data"]
    assert (data["id"], len(data["users"])) == (first[0]["disks", "db-0-data"], 1)
    assert [*google.pool_sizes().values()] == [dict.fromkeys(ZONES, 4)]


RAW = f"""
data = gcp.compute.Disk(
    "data", name="raw-0-data", zone={ZONES[0]!r}, size=10, type="pd-balanced", deletion_policy="PREVENT"
)
address = gcp.compute.Address("address", name="raw-0-ext", region={REGION!r})
gcp.compute.Instance(
    "server",
    name="raw-0",
    zone={ZONES[0]!r},
    machine_type="e2-small",
    boot_disk={{"initialize_params": {{"image": "image-a"}}}},
    attached_disks=[{{"source": data.self_link, "device_name": "data"}}],
    network_interfaces=[{{"network": "default", "access_configs": [{{"nat_ip": address.address}}]}}],
)
gcp.container.NodePool("pool", name="legacy", cluster="main", location={REGION!r}, node_count=1)
"""
URN = "urn:pulumi:dev::scenario::"


def test_what_moves_from_a_raw_resource_or_between_components_is_undisturbed(google_trial, google):
    trial, parts = google_trial, {"data_disks": {"data": {"size": 10}}, "reserve_external_ip": True}
    trial.stack.write(
        RAW,
        trial.instances("old", ("0", "1"), **parts),
        trial.instances("before", name_prefix="kept", **parts),
        trial.pool("first", name="named"),
    )
    trial.up()
    first, made = identities(google), len(google.calls)

    def program(pool_config, **edit):
        own_names = {f"new-1{end}": f"old-1{end}" for end in ("", "-data", "-ext")}
        return [
            trial.instances("raw", moved_from={"0": f"{URN}gcp:compute/instance:Instance::server"}, **parts | edit),
            trial.instances("old", **parts),
            trial.instances("new", ("1",), moved_from={"1": "old"}, names=own_names, **parts),
            trial.instances("after", name_prefix="kept", **parts),
            trial.pool("legacy", moved_from=f"{URN}gcp:container/nodePool:NodePool::pool", node_config=pool_config),
            trial.pool("second", name="named"),
        ]

    assert set(trial.deploy(*program({})).values()) == {"update"}
    assert not DISTURBING & {call.verb for call in google.calls[made:]}
    assert identities(google) == first
    assert '"deletionPolicy": "PREVENT"' in trial.stack.pulumi("stack", "export")
    trial.assert_settled()

    assert trial.deploy(*program({"spot": True}, image="image-b")) == {"raw-0": "replace", "legacy": "replace"}
    ids, _ = identities(google)
    assert {key for key in ids if ids[key] != first[0][key]} == {("instances", "raw-0"), ("disks", "raw-0")}
