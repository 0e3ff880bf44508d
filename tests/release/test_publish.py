"""`onchange policy publish`, with the real CLI against a loopback stand-in for Pulumi Cloud."""

import io
import json
import re
import subprocess
import sys
import tarfile
from urllib.request import urlopen

from pulumi_onchange.policy import page
from pulumi_onchange.policy.rules import RULES
from pulumi_onchange.toolchain import conda_prefix
from tests.engine.test_policy import check_each_rule_stops_its_failing_stack
from tests.loopback import publish


def test_the_uploaded_archive_installs_alone_on_the_oldest_python_and_every_rule_holds(project, tmp_path):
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
    oldest = conda_prefix("python=3.10", with_dependencies=True) / "bin" / "python"
    subprocess.run([oldest, "-m", "venv", "--without-pip", pack / "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", pack / "venv/bin/python", "install", "--quiet", "--no-compile"]
    # With no constraints, as Pulumi installs it. Some of our pins need a newer Python.
    subprocess.run([*pip, "-r", pack / "requirements.txt"], check=True)
    installed = {folder.name.partition("-")[0] for folder in pack.glob("venv/lib/python3.10/site-packages/pulumi*")}
    assert installed == {"pulumi", "pulumi_policy"}
    # The project's own catalog, which takes the image from the rule, does not count for a published pack.
    project.pack = pack
    check_each_rule_stops_its_failing_stack(project)
    assert "file:" not in project.output

    project.pulumi("preview", "--policy-pack", pack, "--policy-pack-config", "config.json", status="failure")
    findings = re.split(r"- \[(?:mandatory|advisory)\] +", project.output)[1:]
    assert {finding.split()[0] for finding in findings} == {rule.name for rule in RULES}
    for finding in findings:
        [(address, anchor)] = re.findall(r"See (\S+)#(\S+)$", finding, re.MULTILINE)
        assert address.startswith(pack.as_uri())
        with urlopen(address) as opened:
            text = opened.read().decode()
        assert (anchor, text) == (finding.split()[0], described["readme"])
        assert f"\n### {anchor}\n" in text
    assert {policy["name"]: policy["remediationSteps"] for policy in described["policies"]} == page.entries()
    assert not any(policy.get("url") for policy in described["policies"])
