"""The examples in each release's manual still work, as they are or after the changelog's step.

tests/sandbox/test_released_folders.py previews the programs over what their own release deployed.
"""

import json
import re
import shlex

import pytest
import typer
import yaml

from pulumi_onchange import settings
from pulumi_onchange.cli import app
from pulumi_onchange.common.errors import ToolError
from pulumi_onchange.policy.config import Config
from tests.docs import pages
from tests.release.recordings import RELEASES, STATES, blocks, each_release, with_existing
from tests.samples import ROOT, raw, raw_server, ref

COMMAND = typer.main.get_command(app)


def command_of(words):
    command = COMMAND
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    return command, words


def outdated(release):
    """Its programs that today's manual lacks. tests/docs deploys the others."""
    todays = {program for page in pages.PAGES for program in pages.blocks(page, "python")}
    return [program for program in blocks(release, "python") if program not in todays]


@pytest.mark.parametrize("release", list(filter(outdated, RELEASES)), ids=lambda release: release.name)
def test_the_programs_deploy_under_the_pack(project, other_project, release):
    programs = outdated(release)
    text = "\n".join(f"exec({with_existing(program)!r}, {{}})" for program in programs)
    if "SERVER_ID" in text:
        port = {"network_id": "cluster-network", "admin_state_up": True, "binding": {"vnic_type": "normal"}}
        server = {"image_id": "rocky-9.5", "flavor_name": "m1.large", "networks": [{"port": ref("port")}]}
        other_project.up(raw("openstack.networking.Port", "port", **port), raw_server("server", **server))
        ids = {name: state["id"] for name, state in other_project.resources().items()}
        text = text.replace("SERVER_ID", ids["server"]).replace("PORT_ID", ids["port"])
    (project.folder / "__main__.py").write_text(text)
    assert len(project.up(flags=["--policy-pack", project.pack])) >= len(programs)


@each_release
def test_the_command_lines_are_understood(release):
    lines = re.findall(r"(?:^|[$|] |exec )onchange ([^|>#\n]*)", "".join(blocks(release, "sh", "console")), re.M)
    assert lines
    for line in lines:
        command, words = command_of(shlex.split(line.removesuffix('"$@"\\n\' ')))
        command.make_context("onchange", words)


@each_release
def test_the_workflows_use_inputs_and_flags_that_exist(release):
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    assert blocks(release, "workflow")
    for text in blocks(release, "workflow"):
        for job in yaml.safe_load(text).get("jobs", {}).values():
            for step in job["steps"]:
                if "pulumi-onchange@" in step.get("uses", ""):
                    assert step["with"].keys() <= action["inputs"].keys()
        for line in re.findall(r"^[^#\n]*?[ (]onchange ([^|#\n]*)", text, re.MULTILINE):
            command, _ = command_of(line.split())
            assert set(re.findall(r"--\w[\w-]*", line)) <= {flag for param in command.params for flag in param.opts}


@each_release
def test_the_settings_and_catalog_files_load(release, tmp_path):
    documents = {text: yaml.safe_load(text) for text in blocks(release, "yaml")}
    catalogs = [text for text, document in documents.items() if "provider" in document]
    for text, document in documents.items():
        if document.keys() & {"gate", "catalogs"}:
            for name, catalog in zip(document.get("catalogs", ()), catalogs, strict=False):
                (tmp_path / name).parent.mkdir(exist_ok=True)
                (tmp_path / name).write_text(catalog)
            (tmp_path / "onchange.yaml").write_text(text)
            assert len(settings.load(cwd=tmp_path).gate) == len(document.get("gate", ()))


@each_release
def test_the_packs_configs_load_without_newly_covered(release, tmp_path):
    for text in blocks(release, "json"):
        document = json.loads(text)
        if document.keys() & Config().rules.keys():
            document.pop("newly-covered", None)
            (tmp_path / "policy.json").write_text(json.dumps(document))
            assert Config.read(tmp_path / "policy.json") != Config()


def test_newly_covered_is_refused_with_its_step(tmp_path):
    (tmp_path / "policy.json").write_text(*blocks(STATES / "0.2.0", "json", page="rules.md"))
    with pytest.raises(ToolError, match="Remove it"):
        Config.read(tmp_path / "policy.json")


def test_the_changelogs_links_lead_somewhere():
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", (ROOT / "CHANGELOG.md").read_text()):
        headings = re.findall(r"^#+ (.*)", pages.PAGES[file].lower(), re.MULTILINE)
        assert anchor in ["", *(re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings)], file
