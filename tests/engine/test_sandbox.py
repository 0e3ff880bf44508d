"""The sandbox fails as the clouds do, on raw resources, and keeps to itself."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.samples import raw, raw_gce, raw_pool, raw_server, ref

ONCHANGE = Path(sys.executable).with_name("onchange")
PORT = raw("openstack.networking.Port", "port", network_id="net")


def sandboxed(folder, *words, env=None):
    command = [ONCHANGE, "sandbox", "--dir", folder / "box", *words]
    return subprocess.run(command, cwd=folder, env=os.environ | (env or {}), capture_output=True, text=True)


def test_a_port_in_use_stops_a_create_first_replacement_and_a_fixed_name_deletes_first(project):
    def server(user_data, **inputs):
        return raw_server("server", networks=[{"port": ref("port")}], user_data=user_data, **inputs)

    project.up(PORT, server("one"))
    assert project.fails(PORT, server("two"), saying="is already in use") == []
    assert project.deploy(PORT, server("two", name="fixed")).of("server") == ["delete", "create"]


def test_an_address_in_use_and_a_stop_that_was_not_allowed_both_fail(project):
    def instance(**inputs):
        nic = {"network": "default", "access_configs": [{"nat_ip": "203.0.113.9"}]}
        return raw_gce("vm", network_interfaces=[nic], **inputs)

    project.up(instance())
    assert project.fails(instance(metadata_startup_script="new"), saying="203.0.113.9 is already in use") == []
    assert project.fails(instance(machine_type="large"), saying="allow_stopping_for_update") == []


def test_a_suppressed_diff_plans_nothing_even_with_replace_on_changes(project):
    def instance(key):
        return raw("ibm.IsInstance", "vsi", {"replace_on_changes": ["keys"]}, keys=[key], image="image-1")

    project.up(instance("key-1"))
    assert project.deploy(instance("key-2")) == []
    assert project.report["verdict"] == "1 edit dropped"
    assert project.live("vsi")["keys"] == ["key-1"]


def test_ibm_never_deletes_first_and_an_attachment_takes_its_volume_with_it(project):
    def program(image, opts):
        return (
            raw("ibm.IsVolume", "data", zone="eu-de-1", profile="general-purpose"),
            raw("ibm.IsInstance", "vsi", opts, name="fixed", image=image),
            raw("ibm.IsInstanceVolumeAttachment", "link", instance=ref("vsi"), volume=ref("data")),
        )

    project.up(*program("image-1", {}))
    assert project.fails(*program("image-2", {}), saying="fixed already exists") == []
    lost = project.fails(*program("image-2", {"delete_before_replace": True}), saying="was not found")
    assert lost.of("data") == ["delete"]


def test_a_server_that_failed_to_build_stays_in_the_state_and_a_plain_retry_calls_it_done(project):
    def server(opts=None, **inputs):
        return raw_server("web", opts, name="web", networks=[{"port": ref("port")}], **inputs)

    project.cloud.faults = {("unready", "web")}
    project.fails(PORT, server(), saying="to become ready")
    assert project.resources()["web"]["initErrors"][0].startswith("creating urn:")
    project.cloud.faults = set()
    project.fails(PORT, server(metadata={"cause": "removed"}), saying="409")
    project.up(PORT, server(metadata={"cause": "removed"}))
    assert (project.cloud.broken(), project.resources()["web"]["outputs"]["powerState"]) == (["web"], "error")


def test_a_pool_that_never_became_ready_displaces_the_old_one_unless_init_errors_replace(project):
    def retried(spot, opts):
        project.cloud.faults = {("unready", "pool")}
        assert project.fails(raw_pool("pool", opts, node_config={"spot": spot}), saying="ready").of("pool") == [
            "create"
        ]
        project.cloud.faults = set()
        return project.up().of("pool"), project.cloud.broken()

    project.up(raw_pool("pool", node_config={"spot": False}))
    assert retried(True, {}) == (["delete"], ["pool"])
    assert retried(False, {"replace_on_changes": ["#initerror"]}) == (["create", "delete", "delete"], [])


def test_the_command_gets_no_credentials_and_its_output_and_status_pass_through(tmp_path):
    script = "import json, os, sys; print(json.dumps(dict(os.environ))); sys.exit(7)"
    names = ["PULUMI_ACCESS_TOKEN", "PULUMI_BACKEND_URL", "OS_PASSWORD", "GOOGLE_CREDENTIALS", "SL_API_KEY", "HOME"]
    done = sandboxed(tmp_path, "--", "python", "-c", script, env=dict.fromkeys(names[:-1], f"{tmp_path}/mine"))
    seen = json.loads(done.stdout)
    assert done.returncode == 7
    assert not [name for name in names if "mine" in seen.get(name, "")]
    assert seen["HOME"].startswith(str(tmp_path / "box"))


def test_the_cloud_lasts_drifts_and_fails_on_request_and_stack_files_stay_as_they_were(tmp_path):
    settings = "config:\n  p:z: {b: 1, a: 2}  # mine\n  p:insecure: maybe\n"
    (tmp_path / "Pulumi.yaml").write_text("name: p\nruntime: python\n")
    (tmp_path / "Pulumi.dev.yaml").write_text(settings)
    (tmp_path / "__main__.py").write_text("import pulumi_openstack as o\no.compute.Instance('web', image_id='one')")
    up = ["--", "pulumi", "up", "--yes", "--skip-preview", "--refresh"]
    first = sandboxed(tmp_path, "--", "pulumi", "stack", "init", "dev")
    assert (first.returncode, "was restored" in first.stderr) == (0, False)
    assert "asked to fail" in sandboxed(tmp_path, "--fail", "create:web", *up).stdout
    assert sandboxed(tmp_path, *up).returncode == 0
    assert sandboxed(tmp_path, "--drift", "web:imageId=two", *up).returncode == 0
    lines = (tmp_path / "box" / "journal.jsonl").read_text().splitlines()
    server = {"type": "openstack:compute/instance:Instance", "name": "web"}
    assert list(map(json.loads, lines)) == [{"action": "create", **server}, {"action": "rebuild", **server}]
    assert (tmp_path / "Pulumi.dev.yaml").read_text() == settings
    assert (tmp_path / "box" / ".gitignore").read_text() == "*\n"


@pytest.mark.parametrize("encryption", ["", "secretsprovider: hashivault://key\nencryptedkey: abc\n"])
def test_a_real_stacks_file_is_neither_encrypted_anew_nor_deleted(tmp_path, encryption):
    settings = f"{encryption}config:\n  p:token:\n    secure: AAAB\n"
    (tmp_path / "Pulumi.yaml").write_text("name: p\nruntime: python\n")
    (tmp_path / "Pulumi.prod.yaml").write_text(settings)
    for words in (["init", "prod"], ["rm", "prod", "--yes"]):
        assert sandboxed(tmp_path, "--", "pulumi", "stack", *words).returncode == 0
        assert (tmp_path / "Pulumi.prod.yaml").read_text() == settings


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--fail", "explode:web", "--", "true"], "FAULT is one of"),
        (["--delay", "web:soon", "--", "true"], "NAME:SECONDS"),
        (["--drift", "web:imageId=two", "--", "true"], "0 resources"),
        (["--", "no-such-program"], "Cannot run no-such-program"),
    ],
)
def test_a_bad_request_is_explained(tmp_path, words, message):
    done = sandboxed(tmp_path, *words)
    assert (done.returncode, message in done.stderr) == (2, True)
