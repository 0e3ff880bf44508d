"""Our rendered user data, through the schema check of the real cloud-init. Nothing else of it runs."""

import email
import os
import subprocess
import sys

import pytest

from pulumi_onchange import toolchain
from pulumi_onchange.gcp import metadata
from pulumi_onchange.ibm.vsi_set_args import render_user_data
from pulumi_onchange.openstack.cloud_config import additional, render

CHECK = """
import sys, yaml
from cloudinit.config.schema import get_schema, validate_cloudconfig_schema
validate_cloudconfig_schema(yaml.safe_load(sys.stdin.buffer), get_schema(), strict=True)
"""
MOTD = "write_files:\n  - path: /etc/motd\n    content: |\n      Grüße\n\n"
AS_SAVED_ON_WINDOWS = f"\ufeff#Cloud-Config\npackages: [git]\n{MOTD}".replace("\n", "\r\n")
RENDERED = {
    "node": render("n0.hpc.internal", None, None, False),
    "numeric name": render("123", None, None, False),
    "joined": render("n0.hpc.internal", AS_SAVED_ON_WINDOWS, additional("timezone: ${zone}", {"zone": "UTC"}), False),
    "beside a script": render("n0.hpc.internal", "#!/bin/sh\ndate\n", additional("timezone: UTC", {}), False),
    "flow style": render("n0.hpc.internal", "#cloud-config\n{final_message: Grüße}", None, False),
    "vsi": render_user_data(AS_SAVED_ON_WINDOWS, False),
    "gce": metadata.render({"user-data": AS_SAVED_ON_WINDOWS}, None, False)["user-data"],
}


def unpack(folder):
    """Debian's package, fetched with package lists of our own, so that no root is needed."""
    (folder / "lists" / "partial").mkdir(parents=True)
    apt = ["apt-get", "-qq", f"-oDir::State::lists={folder}/lists", f"-oDir::Cache={folder}"]
    for words in (["update"], ["download", "cloud-init"]):
        subprocess.run([*apt, *words], cwd=folder, check=True)
    subprocess.run(["dpkg-deb", "--extract", next(folder.glob("cloud-init*.deb")), folder / "root"], check=True)


@pytest.fixture(scope="module")
def check():
    library = toolchain.cached("cloud-init", unpack) / "root/usr/lib/python3/dist-packages"
    env = os.environ | {"PYTHONPATH": str(library)}
    return lambda text: subprocess.run([sys.executable, "-c", CHECK], input=text, env=env, capture_output=True)


@pytest.mark.parametrize("name", RENDERED)
def test_cloud_init_accepts_what_we_render(check, name):
    configs = [RENDERED[name].encode()]
    if RENDERED[name].startswith("Content-Type"):
        parts = email.message_from_string(RENDERED[name]).walk()
        configs = [part.get_payload(decode=True) for part in parts if part.get_content_type() == "text/cloud-config"]
    assert configs
    for config in configs:
        assert config.startswith(b"#cloud-config\n")
        done = check(config)
        assert done.returncode == 0, done.stderr.decode()


def test_the_check_refuses_a_wrong_setting(check):
    assert b"SchemaValidationError" in check(b"#cloud-config\nfqdn: 123\n").stderr
