"""The real SoftLayer client, against the sandbox's loopback API."""

import re

from pulumi_onchange.sandbox.clouds.ibm.softlayer import API_KEY
from tests.samples import component, raw_bare_metal

ROCKY = {"os_reference_code": "ROCKY_9_64"}
IMPATIENT = {"reload_timeout_minutes": 0.01}


def server(**more):
    return component("BareMetalServer", **more)


def test_creating_refreshing_and_destroying_never_reload_and_no_credential_reaches_state(project):
    project.pulumi("config", "set", "--secret", "ibm:iaasClassicUsername", "someone")
    project.up(server())
    project.cloud.drift("a", "osReferenceCode", "DEBIAN_12_64")
    project.up(server(notes="edited", reload_timeout_minutes=60), flags=["--refresh"])
    assert project.pending() == {"a": {"os": {"current": "DEBIAN_12_64", "target": "UBUNTU_22_64"}}}
    assert API_KEY not in project.pulumi("stack", "export", "--show-secrets")
    assert "someone" not in str(project.resources()["a-os"])
    project.pulumi("destroy", "--skip-preview")
    assert project.journal().of("a") == ["create", "update", "delete"]


def test_an_adopted_server_with_another_os_is_reported_and_not_wiped(project, other_project):
    monthly = {"hostname": "a", "hourly_billing": False, "network_speed": 1000, "ssh_key_ids": [7], **ROCKY}
    other_project.up(raw_bare_metal("a", **monthly))
    adopt = {"existing": other_project.resources()["a"]["id"], "ssh_key_ids": [7]}
    assert project.deploy(server(**adopt)) == []
    assert "runs ROCKY_9_64, which is not the OS that the program declares. Nothing was wiped." in project.output
    assert project.deploy(server(**adopt, **ROCKY)) == []
    assert project.deploy(server(**adopt)).actions() == {"a": ["rebuild"]}


def test_a_busy_server_is_waited_for_and_an_unknown_code_is_refused(project):
    project.up(server())
    assert project.fails(server(os_reference_code="PLAN_9"), saying="offers: DEBIAN_12_64, REDHAT_9_64") == []
    project.cloud.faults = {("reload-busy", "a")}
    assert project.fails(server(**ROCKY, **IMPATIENT), saying="is not ready after") == []
    assert "FIRMWARE_UPDATE" in project.output
    project.cloud.faults = set()
    assert project.up(server(**ROCKY)).actions() == {"a": ["rebuild"]}


def test_after_a_timeout_the_next_update_resumes_waiting_and_does_not_send_again(project):
    project.up(server())
    project.cloud.faults = {("reload-stall", "a")}
    assert project.fails(server(**ROCKY, **IMPATIENT), saying="is not ready after").of("a") == ["rebuild"]
    assert project.fails(saying="is not ready after", flags=["--refresh"]) == []
    project.cloud.faults = set()
    assert project.up(server(**ROCKY)) == []
    assert (project.live("a")["osReferenceCode"], project.pending()) == ("ROCKY_9_64", {})


def test_the_wrong_os_afterwards_fails_and_is_not_wiped_again_until_a_refresh(project):
    project.up(server())
    project.cloud.faults = {("reload-wrong-os", "a")}
    assert project.fails(server(**ROCKY), saying="runs UBUNTU_22_64, not the declared OS").of("a") == ["rebuild"]
    project.cloud.faults = set()
    assert project.fails(saying="No second reload was sent") == []
    assert project.up(flags=["--refresh"]).of("a") == ["rebuild"]


def test_hardware_is_cancelled_only_when_that_is_allowed(project):
    project.up(server(private_network_only=True, ssh_key_ids=[1]))
    assert project.up(server(ssh_key_ids=[2])) == []
    assert set(project.pending()["a"]) == {"private_network_only", "ssh_key_ids"}
    assert project.fails(server(hostname="b", **ROCKY), saying="set allow_replacement") == []
    assert project.deploy(server(hostname="b", allow_replacement=True, **ROCKY)).actions() == {
        "a": ["create", "delete"]
    }
    assert project.live("a")["osReferenceCode"] == "ROCKY_9_64"


def test_correcting_a_wrong_id_cancels_nothing(project, other_project):
    other_project.up(raw_bare_metal("a"), raw_bare_metal("payroll"))
    ids = {name: state["id"] for name, state in other_project.resources().items()}
    assert project.fails(server(existing=ids["payroll"]), saying="If the imported id is right") == []
    assert project.fails(server(existing=ids["a"]), saying=f"the stack manages {ids['payroll']}") == []
    project.run("sh", "-c", re.search("`(pulumi state delete .*?)`", project.output)[1])
    assert project.up() == []
    assert project.resources()["a"]["id"] == ids["a"]
