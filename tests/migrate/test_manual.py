"""The pages on taking machines over, and on IBM's sets, show what the product does."""

import json
import re

from tests.docs.pages import blocks
from tests.docs.transcripts import is_shown, steps
from tests.migrate import states
from tests.project import Project
from tests.samples import raw_server

ADOPTION = "docs/tasks/adoption.md"


def write(project, program):
    (project.folder / "__main__.py").write_text(program)


def ids_of(project):
    return {name: own["id"] for name, own in project.resources().items() if own["type"].startswith("openstack:")}


def settle(project):
    journal = project.up()
    assert {entry["action"] for entry in journal} <= {"update"}
    assert project.review()["changes"] == []


def test_moving_in(other_project):
    page, old = "docs/tasks/move-in.md", other_project

    def web(number):
        nic = {"uuid": "private", "fixed_ip_v4": f"10.0.0.1{number}"}
        line = raw_server(f"web[{number}]", image_id="rocky-9.5", flavor_name="m1.small", networks=[nic])
        return states.named(line, f"web-{number}")

    old.up(web(0), web(1))
    servers = sorted(states.of_deployed(old), key=lambda entry: entry["instances"][0]["index_key"])
    network = states.entry("openstack_networking_network_v2", "private", {"id": "private"})
    (old.folder / "old.tfstate").write_text(json.dumps(states.state(*servers, network)))
    _pull, (migrate, shown), _cd, (init, _), *rest = steps(page)
    assert is_shown(shown, old.run("sh", "-c", migrate))
    for file, language in (("__main__.py", "py"), ("removed.tf", "hcl")):
        assert blocks(page, language)[0] in (old.folder / "fleet" / file).read_text()

    new = Project(old.folder / "fleet", old.sandbox, init.split()[-1])
    before = len(new.journal())
    for command, shown in rest:
        assert is_shown(shown, new.run("sh", "-c", command))
    assert {entry["action"] for entry in new.journal()[before:]} <= {"update"}
    assert (new.review()["changes"], new.pending("web")) == ([], {})
    assert set(ids_of(new).values()) == set(ids_of(old).values())


def test_adopting_by_id(project, other_project):
    program, theirs, _ = blocks(ADOPTION, "py")
    write(other_project, theirs)
    other_project.up()
    ids = ids_of(other_project)
    for placeholder, name in {"SERVER_ID": "server", "PORT_ID": "port", "VOLUME_ID": "data"}.items():
        program = program.replace(placeholder, ids[name])

    write(project, program.replace("m1.large", "m1.xlarge"))
    project.pulumi("preview", status="failure")
    assert all(line.strip() in project.output for line in blocks(ADOPTION, "text")[0].splitlines()), project.output

    write(project, program)
    settle(project)
    names = {own["id"]: own["outputs"].get("name") for own in project.resources().values() if "outputs" in own}
    assert [names[ids[name]] for name in ("server", "data", "port")] == [
        "postgres",
        "postgres-data",
        "lab-db-0-cluster",
    ]


def test_moving_raw_resources(tmp_path, sandbox):
    _, before, after = blocks(ADOPTION, "py")
    project = Project(tmp_path / "lab", sandbox)
    write(project, before)
    project.up()
    ids = {ids_of(project)[name] for name in ("server", "port", "data")}
    write(project, after)
    assert {entry["action"] for entry in project.deploy(pack=True)} == {"update"}
    write(project, re.sub(r'"moved_from".*', "", after))
    assert project.up() == []
    assert set(ids_of(project).values()) == ids


def test_a_set_behind_a_load_balancer(project):
    page = "docs/reference/vsi-set.md"
    program = blocks(page, "python")[0].replace('"prefix"', f'**{blocks(page, "py")[0]}, "prefix"')
    write(project, program)
    assert {"api-sg-api-http", "api-zone-2-001-lb-web"} <= project.deploy(pack=True).actions().keys()
    write(project, program.replace("bx2-4x16", "bx2-8x32"))
    assert project.up().actions() == {"api-zone-1-001": ["restart"], "api-zone-2-001": ["restart"]}


def test_an_override_file_of_ibms_module(project):
    page = "docs/reference/landing-zone.md"
    (project.folder / "override.json").write_text(*blocks(page, "json"))
    write(project, *blocks(page, "py"))
    assert "jump-box-vsi-zone-1-001-fip" in project.up().actions()
    assert blocks(page, "text")[0] in project.output
