"""actionlint checks the workflows, and through the example the action's inputs and scripts."""

import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from pulumi_onchange import toolchain
from pulumi_onchange.common import paths

ROOT = Path(__file__).parent.parent


def test_the_workflows_and_the_action_pass_actionlint(tmp_path):
    workflows = shutil.copytree(ROOT / ".github" / "workflows", tmp_path / ".github" / "workflows")
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    example = (ROOT / "examples" / "review.yml").read_text()
    (workflows / "review.yml").write_text(example.replace("OWNER/pulumi-onchange@main", "./"))
    shutil.copy(ROOT / "examples" / "apply.yml", workflows)
    # actionlint does not look inside a composite action's steps, so they are also checked as a job's.
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    as_job = {
        "on": {"workflow_call": {"inputs": {name: {"type": "string"} for name in action["inputs"]}}},
        "jobs": {"action": {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}},
    }
    (workflows / "action.yml").write_text(yaml.safe_dump(as_job))
    actionlint = toolchain.conda_prefix("actionlint=1.7.12") / "bin" / "actionlint"
    done = subprocess.run([actionlint], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


@pytest.mark.parametrize("file", ["action.yml", "examples/review.yml", "examples/apply.yml"])
def test_no_script_has_an_expression_which_would_turn_text_into_code(file):
    scripts = [text for path, text in paths.leaves(yaml.safe_load((ROOT / file).read_text())) if path[-1] == "run"]
    assert scripts
    assert [script for script in scripts if "${{" in script] == []
