"""A new cloud is new files alone: its catalog, its component and its sandbox provider."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.samples import ROOT

FILES = Path(__file__).with_name("files")
PROGRAM = """\
import os, pulumi, pulumi_onchange
firmware, intent, rack = os.environ["BOXES"].split()
args = {"boxes": ["b0"], "firmware": firmware, "rack": rack, "on_change": {"firmware": intent}}
pulumi.export("pending", pulumi_onchange.BoxSet("a", args).pending)
"""
STORY = """\
set -e
pulumi stack init dev
BOXES="v1 ignore r1" pulumi up --yes --skip-preview
BOXES="v2 ignore r1" pulumi up --yes --skip-preview
pulumi stack output pending --json > pending.json
BOXES="v2 in_place r1" onchange review --no-gate --format json > review.json
BOXES="v2 ignore r2" pulumi preview > refusal.txt 2>&1 || true
"""


def test_a_made_up_cloud_needs_no_edit_to_any_file(tmp_path):
    package, project = tmp_path / "site" / "pulumi_onchange", tmp_path / "project"
    shutil.copytree(ROOT / "components" / "pulumi_onchange", package)
    assert not [file for file in FILES.rglob("*.*") if (package / file.relative_to(FILES)).exists()]
    shutil.copytree(FILES, package, dirs_exist_ok=True)
    project.mkdir()
    (project / "Pulumi.yaml").write_text("name: boxes\nruntime: python\n")
    (project / "__main__.py").write_text(PROGRAM)

    command = [Path(sys.executable).with_name("onchange"), "sandbox", "--", "sh", "-c", STORY]
    env = os.environ | {"PYTHONPATH": f"{package.parent}:{ROOT / 'tests' / 'no_plugins'}"}
    done = subprocess.run(command, cwd=project, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

    pending = json.loads((project / "pending.json").read_text())
    assert pending == {"b0": {"firmware": {"current": "v1", "target": "v2"}}}
    [change] = json.loads((project / "review.json").read_text())["changes"]
    assert (change["name"], change["effect"]) == ("a-b0", "rebuild")
    assert "from r1 to r2 would destroy the box a-b0" in (project / "refusal.txt").read_text()
