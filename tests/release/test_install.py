"""A wheel and a git URL each work in a clean virtualenv, outside the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from pulumi_onchange import toolchain
from tests.loopback import publish
from tests.migrate.states import server, state
from tests.samples import ROOT, arguments

SESSION = """
set -e
pulumi stack init dev
onchange policy export pack
pulumi up --yes --skip-preview --policy-pack pack
sed -i.bak s/image-1/image-2/ __main__.py
onchange review --fail-on delete --policy-pack pack
onchange apply --fail-on delete --yes
onchange roll n0 --yes
onchange status
onchange inventory
onchange explain openstack_compute_instance_v2 image_id
pulumi stack export | onchange audit -
onchange migrate old.tfstate --out moved
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def repository(tmp_path):
    """The working tree as a repository of its own, so that uncommitted work is tested and no build litters it."""
    copy = tmp_path / "repository"
    shutil.copytree(
        ROOT, copy, symlinks=True, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build")
    )
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Everything"]):
        run(*git, *words, cwd=copy)
    return copy


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_every_command_runs_in_a_users_project(tmp_path, repository, source, project):
    origin = f"git+file://localhost{repository}"
    if source == "wheel":
        # With no flag, the wheel is built from the sdist, so both are tested.
        run(sys.executable, "-m", "build", repository)
        origin = next(repository.glob("dist/*.whl")).as_uri()
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", venv)
    requirement = f"pulumi-onchange[openstack,policy] @ {origin}"
    run(venv / "bin/pip", "install", "--quiet", "--no-compile", "-c", ROOT / "constraints.txt", requirement)
    for marker in ("py.typed", "pulumi-plugin.json", "policy/rules.md"):
        assert next(venv.glob(f"lib/*/site-packages/pulumi_onchange/{marker}")).is_file()

    program = f"from pulumi_onchange import ComputeGroup\nComputeGroup('a', {arguments('ComputeGroup')})\n"
    (project.folder / "__main__.py").write_text(program)
    (project.folder / "old.tfstate").write_text(json.dumps(state(server("web", "web"))))
    env = os.environ | {"PATH": f"{toolchain.pulumi().parent}{os.pathsep}{os.defpath}"}
    output = run(venv / "bin/onchange", "sandbox", "--", "sh", "-c", SESSION, cwd=project.folder, env=env)
    for said in (
        "1 server replaced",
        "Nothing is deferred",
        "ansible_host",
        "disk wiped",
        "No findings",
        "Wrote moved",
    ):
        assert said in output
    described = publish(project, venv / "bin/onchange", "--docs-url", "https://wiki.example.com/rules")[0]
    assert described["name"] == "onchange"
    assert all(rule["url"] == f"https://wiki.example.com/rules#{rule['name']}" for rule in described["policies"])
