"""The operator's pages are true transcripts."""

import re

from tests.docs.pages import blocks

_TOKEN = re.compile(r"(?<=--accept )[0-9a-f]{12}")
_VARYING = re.compile(rf"{_TOKEN.pattern}|(?<=  id: ).*|(?<=  address: ).*|(?<=\[y/N\]: ).*| +$", re.MULTILINE)


def follow(page, project):
    """Types each command of the page and compares its output. Gives what the clouds did, for each that did anything."""
    token, journal = "", []
    for step in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        before, fails = len(project.journal()), shown.startswith("error: ")
        status = 2 if fails else int("Blocked" in shown)
        said = project.run("sh", "-c", _TOKEN.sub(token, command), input="y\n", status=status)
        said = project.output if fails else said
        token = next(iter(_TOKEN.findall(said)), token)
        pieces = _VARYING.sub("", shown).split("...\n")
        assert re.fullmatch("(?:.*\n)*?".join(map(re.escape, pieces)), _VARYING.sub("", said)), said
        journal += [sorted((entry["name"], entry["action"]) for entry in project.journal()[before:])]
    return list(filter(None, journal))


def test_the_first_cluster(operator, project):
    page = "docs/tasks/slurm-cluster.md"
    (project.folder / "Pulumi.yaml").write_text(*blocks(page, "yaml"))
    (project.folder / "__main__.py").write_text(*blocks(page, "python"))
    built, grown = follow(page, project)
    assert {("orion-state", "create"), ("orion-home", "create"), ("orion-control-control", "create")} <= set(built)
    assert grown == [("orion-general-compute-2", "create"), ("orion-general-compute-2-cluster", "create")]


def test_the_image_upgrade(operator, project):
    page = "docs/tasks/image-upgrade.md"
    (project.folder / "__main__.py").write_text(*blocks(page, "python"))
    project.up()
    assert follow(page, project) == [
        [("front-login", "rebuild")],
        [("batch-c1", "create"), ("batch-c1", "delete")],
        [(f"batch-c{number}", "rebuild") for number in (2, 3, 4)],
    ]
    assert project.review("--refresh")["verdict"] == "No changes"


def test_the_first_rollout(project):
    page = "docs/tasks/rolling.md"
    (project.folder / "__main__.py").write_text(blocks(page, "python")[1])
    project.up()
    assert follow(page, project) == [[(f"shop-shop-{n}", action) for n in range(3) for action in ("create", "delete")]]
