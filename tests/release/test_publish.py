"""`onchange policy publish`, with the real CLI against a loopback stand-in for Pulumi Cloud."""

import io
import json
import subprocess
import sys
import tarfile

from pulumi_onchange.policy.rules import RULES
from tests.loopback import publish
from tests.samples import ROOT, raw_server


def test_the_uploaded_archive_installs_alone_and_blocks_a_bad_stack(project, tmp_path):
    server = "'openstack:compute/instance:Instance'"
    for folder, aspect in ((tmp_path, "key: {paths: [keyPair]}"), (project.folder, "image: {paths: []}")):
        (folder / "onchange.yaml").write_text("catalogs: team.yaml")
        (folder / "team.yaml").write_text(f"types: {{{server}: {{aspects: {{{aspect}}}}}}}")
    described, archive = publish(project, "onchange", "--config", tmp_path / "onchange.yaml", "--pack-version", "1.10")
    assert described["versionTag"] == "1.10"
    assert '"key"' in json.dumps(described["policies"])
    assert {p["name"]: p["enforcementLevel"] for p in described["policies"]} == {r.name: r.level for r in RULES}
    assert all("waivers" in policy["configSchema"]["properties"] for policy in described["policies"])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        assert not [name for name in files.getnames() if "venv" in name or "sandbox" in name]
        files.extractall(tmp_path, filter="data")
    pack = tmp_path / "package"
    assert "virtualenv: venv" in (pack / "PulumiPolicy.yaml").read_text()
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", pack / "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", pack / "venv/bin/python", "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, "-c", ROOT / "constraints.txt", "-r", pack / "requirements.txt"], check=True)
    installed = {folder.name.partition("-")[0] for folder in pack.glob("venv/lib/*/site-packages/pulumi*")}
    assert installed == {"pulumi", "pulumi_policy"}
    # The project's own catalog, which takes the image from the rule, does not count for a published pack.
    assert (
        project.fails(raw_server("web", image_id="i"), saying="disk-wipe-needs-intent", flags=["--policy-pack", pack])
        == []
    )
