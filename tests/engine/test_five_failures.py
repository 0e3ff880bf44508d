"""Each failure that defines the job: first on raw resources, then absent from its example stack."""

import json

import pytest
import yaml

from tests.project import Project
from tests.samples import raw, raw_bare_metal, raw_gce, raw_pool, raw_server


@pytest.fixture
def example(tmp_path, sandbox):
    def deployed(stack):
        project = Project.example(tmp_path / "example", sandbox, stack)
        project.deploy(pack=True)
        return project

    return deployed


def test_a_new_image_wipes_a_raw_server_but_only_retargets_slurm_nodes(project, example):
    project.up(raw_server("node", image_id="rocky-9.5"))
    project.write(raw_server("node", image_id="rocky-9.6"))
    assert "1 to update" in project.pulumi("preview")
    assert project.deploy().actions() == {"node": ["rebuild"]}

    slurm = example("slurm")
    slurm.edit_config("rocky-9.5", "rocky-9.6")
    assert slurm.deploy(pack=True).actions() == {"interactive-login-0": ["rebuild"]}
    assert slurm.report["verdict"] == "1 disk wiped, 3 changes deferred"
    (slurm.folder / "hosts.yml").write_text(slurm.pulumi("stack", "output", "inventory"))
    slurm.env |= {"LC_ALL": "C.UTF-8"}
    listed = json.loads(slurm.run("ansible-inventory", "-i", "hosts.yml", "--list", input=""))
    hosts = listed["_meta"]["hostvars"]
    assert {host: facts["image_id"] for host, facts in hosts.items()} == dict.fromkeys(
        ["hpc-compute-0", "hpc-compute-1", "hpc-compute-2", "hpc-login-0"], "rocky-9.6"
    )
    assert hosts["hpc-compute-1"]["instance_id"] == slurm.resources()["general-compute-1"]["id"]
    assert hosts["hpc-login-0"]["node_fip"] == "203.0.113.10"
    assert hosts["hpc-login-0"]["cluster_compute_groups"] == ["general"]
    assert (listed["compute"], listed["login"]) == ({"children": ["hpc_general"]}, {"children": ["hpc_interactive"]})


def test_a_pool_with_a_fixed_name_already_exists_but_ours_gets_a_fresh_one(project, example):
    def pool(image):
        disks = {"secondary_boot_disks": [{"disk_image": image}]}
        return raw_pool("pool", {"delete_before_replace": False}, name="pool-ab12", node_config=disks)

    project.up(pool("models-v1"))
    assert project.fails(pool("models-v2"), saying="already exists") == []

    gke = example("gke")
    gke.edit_config("models-v1", "models-v2")
    assert gke.deploy(pack=True).actions() == {"inference": ["create", "delete"]}


def test_broken_user_data_reaches_a_raw_instance_but_not_the_landing_zone(project, example):
    broken = "#cloud-config\npackages:\n  - nginx\n - git\n"
    project.up(raw("ibm.IsInstance", "vsi", image="image-1", user_data=broken))
    with pytest.raises(yaml.YAMLError):
        yaml.safe_load(project.live("vsi")["userData"])

    zone = example("landing-zone")
    assert yaml.safe_load(zone.live("app-zone-2-001")["userData"]) == {"packages": ["nginx"]}
    assert "userData" not in zone.live("jump-zone-1-001")
    zone.pulumi("config", "set", "--path", "user_data.workload.user_data", "--", broken)
    assert zone.fails(saying="user_data.workload: is not valid YAML: line 4, column 2") == []


def test_a_script_in_raw_metadata_never_runs_but_ours_recreates_the_instance(project, example):
    project.up(raw_gce("vm", metadata={"startup-script": "one"}))
    assert project.deploy(raw_gce("vm", metadata={"startup-script": "two"})).actions() == {"vm": ["update"]}

    gce = example("gce")
    before = gce.outputs()["instance_ids"]["web"]
    gce.edit_config("nginx", "caddy")
    journal = gce.deploy(pack=True)
    assert [(entry["action"], entry["name"]) for entry in journal] == [
        (action, f"web-web-{n}") for n in (0, 1) for action in ("delete", "create")
    ]
    assert not set(before.values()) & set(gce.outputs()["instance_ids"]["web"].values())


def test_a_new_os_plans_nothing_on_a_raw_imported_server_but_reloads_ours(project, other_project, tmp_path, sandbox):
    other_project.up(raw_bare_metal("old", hostname="db-1"))
    hardware = other_project.resources()["old"]["id"]
    project.up(raw_bare_metal("db", {"import_": hardware}, hostname="db-1"))
    project.write(raw_bare_metal("db", {"import_": hardware}, hostname="db-1", os_reference_code="UBUNTU_24_64"))
    project.pulumi("preview", "--expect-no-changes")

    ours = Project.example(tmp_path / "example", sandbox, "bare-metal")
    ours.edit_config("fixed_config_preset: 1U_4210S_384GB_2X4TB_RAID_1", f'existing: "{hardware}"')
    assert ours.deploy(pack=True) == []
    ours.edit_config("UBUNTU_22_64", "UBUNTU_24_64")
    assert ours.review()["verdict"] == "1 disk wiped"
    assert ours.up().actions() == {"old": ["rebuild"]}
    assert (ours.resources()["db"]["id"], ours.outputs()["running_os"]) == (hardware, {"db": "UBUNTU_24_64"})
