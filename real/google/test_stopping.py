import json

import pytest

from real.google import stops
from real.google.trial import effects

NODES = ("0", "1")
IMAGE, SIZE = {"image": "image-b"}, {"machine_type": "e2-medium"}
# Each component is named after the operation at which its update is stopped.
INSTANCE_EDITS = {
    "delete": IMAGE,
    "insert": IMAGE,
    "stop": SIZE,
    "setMachineType": SIZE,
    "start": SIZE,
    "setMetadata": {"metadata": {"role": "web"}},
}
POOL_EDITS = {"update": {"node_config": SIZE}, "setSize": {"node_count": 2}}
STEPS = [(verb, f"{verb.lower()}-0") for verb in INSTANCE_EDITS] + [(verb, f"{verb.lower()}-*") for verb in POOL_EDITS]


def write(trial, edited):
    disks, small = {"data": {"size": 10}}, {"node_config": {"machine_type": "e2-small"}}
    trial.stack.write(
        *(
            trial.instances(verb.lower(), NODES, data_disks=disks, **(edit if edited else {}))
            for verb, edit in INSTANCE_EDITS.items()
        ),
        *(trial.pool(verb.lower(), **small | (edit if edited else {})) for verb, edit in POOL_EDITS.items()),
    )


def data_disks(google):
    return {name: (disk["id"], disk["users"]) for name, disk in google.resources("disks").items() if "data" in name}


def sets_that_were_all_down(calls):
    down, found = set(), set()
    for call in calls:
        if call.kind == "instances" and not call.error:
            if call.verb in ("stop", "delete"):
                down.add(call.name)
            elif call.verb in ("start", "insert"):
                down.discard(call.name)
            name = call.name.rpartition("-")[0]
            if all(f"{name}-{node}" in down for node in NODES):
                found.add(name)
    return found


def conditions(trial):
    members = json.loads(trial.stack.run("onchange", "status", "--format=json"))["members"]
    return {f"{each['component']}-{each['member']}": each["condition"] for each in members}


def not_running(google, names):
    instances = google.resources("instances")
    return {name for name in names if name not in instances or instances[name]["status"] != "RUNNING"}


@pytest.mark.parametrize(
    ("how", "recovery", "reverted"),
    [
        pytest.param("failure", stops.RETRY, False, id="failure-retry"),
        pytest.param("failure", stops.REFRESH, False, id="failure-refresh"),
        pytest.param("failure", stops.RETRY, True, id="failure-revert"),
        pytest.param("ctrl-c", stops.RETRY, False, id="ctrl-c-retry"),
        pytest.param("kill", stops.APPLY, False, id="kill-apply"),
    ],
)
def test_an_update_that_is_stopped_at_any_operation_ends_well(google_trial, google, how, recovery, reverted):
    trial = google_trial
    write(trial, edited=False)
    trial.up()
    names, disks, pools = [*google.resources("instances")], data_disks(google), [*google.pool_sizes()]

    write(trial, edited=True)
    stops.stop(trial, how, STEPS)
    said = conditions(trial)
    assert not_running(google, names)
    assert [name for name in not_running(google, names) if said[name] == "ok"] == []

    write(trial, edited=not reverted)
    stops.finish(trial.stack, recovery)
    assert trial.stack.review("--refresh")["changes"] == []
    assert (data_disks(google), [*google.pool_sizes()]) == (disks, pools)
    for verb in ("stop", "setmachinetype", "start"):
        sizes = {google.resources("instances")[f"{verb}-{node}"]["machineType"].rpartition("/")[2] for node in NODES}
        assert sizes == {"e2-small" if reverted else "e2-medium"}, verb
    assert not_running(google, names) == set()
    assert sets_that_were_all_down(google.calls) == set()


def test_a_full_quota_costs_no_pool_and_one_instance_until_the_retry(google_trial, google):
    trial = google_trial

    def program(config, **edit):
        return trial.instances("web", NODES, data_disks={"data": {"size": 10}}, **edit), trial.pool("pool", **config)

    trial.stack.write(*program({}))
    trial.up()
    disks, pools = data_disks(google), google.pool_sizes()

    trial.stack.write(*program({"node_config": {"spot": True}}, **IMAGE))
    with google.quota(spare=-1):
        # A pool is refused at once, and an instance by its operation.
        calls = trial.up("--continue-on-error", fails=True)
    assert effects(calls) == {"web-0": "replace", "pool": "create"}
    assert all("Quota" in call.error for call in calls if call.verb == "insert")
    assert (google.pool_sizes(), [*google.resources("instances")]) == (pools, ["web-1"])

    assert trial.deploy() == {"web-0": "create", "web-1": "replace", "pool": "replace"}
    assert data_disks(google) == disks
    assert sets_that_were_all_down(google.calls) == set()
