"""The manual's examples run, on the real engine.

A `py` block is a program that the pack would stop, so its page's own test runs it instead.
"""

import re

from tests.docs.pages import PAGES, blocks
from tests.samples import raw, raw_server, ref
from tools.record import sample_report
from tools.workbench import examples

# CI itself and the tests of installing, publishing and other languages run these. The last needs Pulumi Cloud.
NOT_RUN_HERE = (
    *("make ", "python3 -m venv ", ". venv/", "pip install "),
    *("onchange policy publish ", "pulumi package add ", "pulumi policy enable "),
)


def test_every_program_deploys_under_the_pack(project, other_project):
    other_project.up(
        raw(
            "openstack.networking.Port",
            "port",
            network_id="cluster-network",
            admin_state_up=True,
            binding={"vnic_type": "normal"},
        ),
        raw_server("server", image_id="rocky-9.5", flavor_name="m1.large", networks=[{"port": ref("port")}]),
    )
    ids = {name: state["id"] for name, state in other_project.resources().items()}
    programs = [program for page in sorted(PAGES) for program in blocks(page, "python")]
    text = "\n".join(f"exec({program!r}, {{}})" for program in programs)
    (project.folder / "__main__.py").write_text(
        text.replace("SERVER_ID", ids["server"]).replace("PORT_ID", ids["port"])
    )
    assert len(project.deploy(pack=True)) > len(programs)


def test_every_command_succeeds_in_the_readmes_project(project):
    (project.folder / "__main__.py").write_text(*blocks("README.md", "python"))
    (project.folder / "policy.json").write_text(blocks("docs/reference/rules.md", "json")[0])
    lines = [line for page in sorted(PAGES) for block in blocks(page, "sh") for line in block.splitlines()]
    for line in lines:
        if not line.startswith(NOT_RUN_HERE):
            project.run("sh", "-c", line)
    assert "general-compute-0" in project.journal().actions()
    assert blocks("docs/tasks/sandbox.md", "text")[0] in (project.folder / ".sandbox" / "journal.jsonl").read_text()
    script = project.folder / "inventory.sh"
    script.write_text(*blocks("docs/reference/commands.md", "shell"))
    script.chmod(0o755)
    assert "compute-0" in project.run("ansible-inventory", "-i", script, "--graph", input="")


def test_the_sample_report_is_what_the_review_prints():
    # A token covers ids, which the sandbox gives out in the order that it is asked.
    token = re.compile(r"--accept \w{12}")
    with examples() as bench:
        sample = f"<!-- sample -->\n{sample_report(bench, 'markdown')}\n<!-- end -->"
    assert token.sub("", sample) in token.sub("", PAGES["docs/tasks/pull-requests.md"])
