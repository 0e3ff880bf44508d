"""Today's code opens the states that each release left.

Beside the examples, a release has recordings, each with its program, the sandbox's resources and the state:
`importing` still has its `import_ids`, `adopted` has had them removed, and the `half-` ones are from failed updates.
"""

import json
import re
import shutil

import pytest

from pulumi_onchange.sandbox.store import Record
from tests.project import Project
from tests.release.recordings import STATES, each_release
from tests.samples import EXAMPLES, component

WITH_IMPORT_IDS = ("0.1.0", "0.2.0")


@pytest.mark.floor
@pytest.mark.parametrize("stack", EXAMPLES)
@each_release
def test_no_change_over_a_released_state(tmp_path, sandbox, release, stack):
    project = Project.example(tmp_path / "example", sandbox, stack)
    shutil.copy(release / f"Pulumi.{stack}.yaml", project.folder / "stacks")
    state = release / f"{stack}.json"
    project.pulumi("stack", "import", "--file", state)
    plan = json.loads(project.pulumi("preview", "--json", "--expect-no-changes", "--policy-pack", project.pack))
    resources = json.loads(state.read_text())["deployment"]["resources"]
    assert plan["changeSummary"] == {"same": sum("pulumi:providers:" not in r["type"] for r in resources)}


def restore(project, release, name):
    recording = json.loads((STATES / release / f"{name}.json").read_text())
    cloud, store = recording["cloud"], project.cloud.store
    with store.transaction():
        for row in cloud["resources"]:
            store.save(Record(*row))
        for owner in set(cloud["claims"].values()):
            store.claim(owner, {thing: "" for thing, its in cloud["claims"].items() if its == owner})
        for _ in range(cloud["serial"]):
            store.serial()
    project.pulumi("stack", "import", input=json.dumps(recording["state"]))
    return recording


def upgraded(recording, existing):
    """The changelog's step: the three arguments go, and `existing` has the ids."""
    for one in recording["program"]:
        args = {key: value for key, value in one["args"].items() if key not in ("import_ids", "import_id", "adopted")}
        yield component(one["kind"], one["name"], **args, existing=existing.get(one["name"]))


def in_the_cloud(project):
    with project.cloud.store.transaction():
        return {record.id: record for record in project.cloud.store.everything()}


@pytest.mark.floor
@pytest.mark.parametrize("release", WITH_IMPORT_IDS)
def test_an_adopted_stack_previews_no_change_once_it_says_existing(project, release):
    recording = restore(project, release, "adopted")
    project.write(*upgraded(recording, recording["ids"]))
    project.pulumi("preview", "--expect-no-changes", "--policy-pack", project.pack)
    assert project.up() == []
    assert project.up(*upgraded(recording, {}), flags=["--refresh"]) == []
    assert not any(project.outputs()["pending"][name] for name in recording["ids"].keys() - {"metal"})


@pytest.mark.parametrize("release", WITH_IMPORT_IDS)
def test_a_stack_that_still_had_its_import_ids_gets_only_the_settings_that_were_held_back(project, release):
    recording = restore(project, release, "importing")
    before = in_the_cloud(project).keys()
    assert {entry["action"] for entry in project.deploy(*upgraded(recording, recording["ids"]))} == {"update"}
    assert in_the_cloud(project).keys() == before


@pytest.mark.parametrize("release", WITH_IMPORT_IDS)
def test_deleting_adopted_alone_is_refused_with_the_ids_to_add(project, release):
    recording = restore(project, release, "adopted")
    existing = {}
    for name in (name for name, ids in recording["ids"].items() if isinstance(ids, dict)):
        project.write(*upgraded(recording, recording["ids"] | {name: None}))
        project.pulumi("preview", status="failure")
        member, entry = re.search(r"existing\.(\S+): is missing.* Set it to (\{.*\})", project.output).groups()
        existing[name] = {member: json.loads(entry)}
    assert existing.items() <= recording["ids"].items()
    # A pool and a bare metal server need no ids to stay as they are.
    assert project.up(*upgraded(recording, existing)) == []


def test_a_half_moved_stack_is_finished_by_a_plain_update(project):
    recording = restore(project, "0.2.0", "half-moved")
    before = in_the_cloud(project).keys()
    assert project.deploy(*upgraded(recording, {})).actions() == {"b-n1": ["create"], "b-n1-data": ["create"]}
    assert before < in_the_cloud(project).keys()
    assert project.live("b-n1")["imageId"] == "image-2"
    assert {name for name in project.resources() if name.startswith("a-")} == {"a-n0", "a-n0-net", "a-n0-data"}


def test_a_half_rolled_stack_is_finished_by_a_plain_update(project):
    recording = restore(project, "0.2.0", "half-rolled")
    kept = {id for id, one in in_the_cloud(project).items() if one.type.endswith((":Port", ":Volume"))}
    journal = project.deploy(*upgraded(recording, {}))
    assert [journal.of(f"a-n{n}") for n in range(3)] == [[], ["create"], ["delete", "create"]]
    assert [project.live(f"a-n{n}")["imageId"] for n in range(3)] == ["image-2"] * 3
    after = in_the_cloud(project)
    assert len(kept) == 6 and kept <= after.keys()
    assert sum(one.type.endswith(":VolumeAttach") for one in after.values()) == 3
