"""One update moves a fleet in, disturbs no machine, and leaves nothing for the next."""

import json
import re

import pytest

from tests.migrate import states
from tests.project import Project
from tests.samples import raw_server


def migrated(tmp_path, old, document, is_recent=True):
    (old.folder / "old.json").write_text(json.dumps(document))
    old.run("onchange", "migrate", "old.json", "--out", tmp_path / "new")
    project = Project(tmp_path / "new", old.sandbox, "production")
    had = {own["id"] for own in old.resources().values()}
    journal = project.up(flags=["--policy-pack", project.pack])
    assert {entry["action"] for entry in journal} <= {"update", "create"}
    machines = {
        name: own
        for name, own in project.resources().items()
        if own["type"].endswith(("Instance", "NodePool", "Metal"))
    }
    assert {own["id"] for own in machines.values()} <= had
    if not is_recent:
        # An old engine cannot follow an import with an update, so the harmless settings need a second one.
        assert {entry["action"] for entry in project.up()} <= {"update"}
    assert project.review()["changes"] == []
    return project, machines


def edit(project, old, new):
    program = project.folder / "__main__.py"
    assert old in program.read_text()
    program.write_text(program.read_text().replace(old, new))


@pytest.mark.floor
@pytest.mark.parametrize("tool", ["terraform", "pulumi"])
def test_plain_machines_of_every_type(tmp_path, other_project, is_recent, tool):
    other_project.up(*states.plain_machines())
    if tool == "terraform":
        document = states.state(*states.of_deployed(other_project))
    else:
        document = json.loads(other_project.pulumi("stack", "export"))
    project, machines = migrated(tmp_path, other_project, document, is_recent)

    assert len(machines) == 7
    assert not any(project.outputs()["pending"].values())
    kept = {own["outputs"].get("name"): own["outputs"] for own in project.resources().values() if "outputs" in own}
    assert kept.keys() >= {"DB_1", "Their port", "db_data", "their-disk", "app-1", "workers", "old-style"}
    assert (kept["Their port"]["allowedAddressPairs"], kept["db_data"]["description"]) == (
        [{"ipAddress": "10.0.0.99"}],
        "theirs",
    )

    edit(project, "image-1", "image-2")
    if tool == "terraform":
        # The old configuration may have ignored a new image, which its state does not say.
        assert project.up() == []
        assert sum(map(len, project.outputs()["pending"].values())) == 5
        edit(project, '"image": "ignore", "user_data": "ignore", "flavor"', '"image": "in_place", "flavor"')
        edit(project, '"image": "ignore"', '"image": "replace"')
    effects = {key[0].split(":")[0]: effect for key, effect in project.deploy().effects().items()}
    assert effects == {"openstack": "rebuild", "gcp": "replace", "ibm": "replace"}
    successor = project.live("app-app-1")
    assert (successor["canIpForward"], successor["metadata"]["startup-script"]) == (True, "date\r\n")
    assert successor["networkInterfaces"][0]["accessConfigs"]


def test_the_slurm_appliance(tmp_path, other_project):
    other_project.up(*states.appliance())
    document = states.state(*states.of_deployed(other_project), states.inventory_file())
    project, machines = migrated(tmp_path, other_project, document)

    assert sorted(machines) == ["hpc-control-control", "hpc-front-login-0", "hpc-general-c0", "hpc-general-c1"]
    assert project.outputs()["pending"] == {"hpc": {"c1": {"image": {"current": "image-0", "target": "image-1"}}}}
    edit(project, "image-1", "image-2")
    edit(project, ', "c1"]', "]")
    done = project.deploy().actions()
    assert {name: done.get(name) for name in (*machines, "hpc-state")} == {
        "hpc-control-control": ["delete", "create"],
        "hpc-front-login-0": ["rebuild"],
        "hpc-general-c0": None,
        "hpc-general-c1": ["delete"],
        "hpc-state": None,
    }


def test_ibms_vsi_module(tmp_path, other_project):
    other_project.up(*states.vsi_module())
    project, _ = migrated(tmp_path, other_project, states.state(*states.of_deployed(other_project)))

    def ids(of):
        return {own["id"] for own in of.resources().values() if own["type"].startswith("ibm:")}

    assert ids(project) == ids(other_project)
    assert project.resources()["slz-lb-web"]["outputs"]["logging"] is True
    assert "from = module.app\n" in (project.folder / "removed.tf").read_text()
    edit(project, "image-1", "image-2")
    assert project.up() == []
    assert {key: list(own) for key, own in project.pending("slz").items()} == {
        "zone-1-001": ["image"],
        "zone-1-002": ["image"],
    }


def test_a_second_stack_of_the_project_is_refused(tmp_path, other_project, migrate):
    migrate(states.state(states.server("a", "a")))
    assert Project(tmp_path / "new", other_project.sandbox, "staging").fails(saying="for one stack only") == []


def test_an_appliance_whose_cloud_config_the_state_lacks_waits_for_it(tmp_path, other_project, migrate):
    other_project.up(*(line.replace(".internal\\n", ".internal\\nntp: {}\\n") for line in states.appliance()))
    files = migrate(states.state(*states.of_deployed(other_project), states.inventory_file()))
    project = Project(tmp_path / "new", other_project.sandbox, "production")
    assert project.fails(saying="Missing required configuration") == []
    keys = re.findall("--secret (.*)", files["MIGRATION.md"])
    assert (len(keys), files["__main__.py"].count("SlurmCluster(")) == (3, 1)
    for key in keys:
        project.pulumi("config", "set", "--secret", key, "ntp: {}")
    assert {entry["action"] for entry in project.up()} <= {"update"}


def test_a_floating_ip_that_nova_attached_follows_a_replaced_server(tmp_path, other_project):
    other_project.up(states.named(raw_server("web", image_id="image-1", networks=[{"uuid": "net-1"}]), "web"))
    link = {"instance_id": other_project.resources()["web"]["id"], "floating_ip": "203.0.113.7"}
    association = states.entry("openstack_compute_floatingip_associate_v2", "public", link)
    project, _ = migrated(tmp_path, other_project, states.state(*states.of_deployed(other_project), association))
    first = project.live("floating-ip-203.0.113.7")["portId"]
    edit(project, "image-1", "image-2")
    edit(project, '"image": "ignore"', '"image": "replace"')
    assert project.up().of("web-web") == ["delete", "create"]
    port = project.live("floating-ip-203.0.113.7")["portId"]
    assert port != first
    assert port.startswith(project.resources()["web-web"]["id"])
