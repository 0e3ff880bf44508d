"""The cloud that an earlier release left in a sandbox folder reads back with no change."""

import json
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from pulumi_onchange.catalog import builtin
from pulumi_onchange.sandbox import planning, reading
from pulumi_onchange.sandbox.cloud import Cloud
from tests.release.recordings import each_release, unpack, with_existing
from tests.samples import EXAMPLES, ROOT

STATES = [ROOT / "tests" / "release" / "states" / "0.1.0" / f"{name}.json" for name in EXAMPLES]


@pytest.mark.parametrize("file", STATES, ids=lambda file: file.stem)
def test_a_refresh_plans_nothing(tmp_path, file):
    resources = json.loads(file.read_text())["deployment"]["resources"]
    resources = [r for r in resources if r["custom"] and not r["type"].startswith("pulumi")]
    assert resources
    # That release kept each resource's outputs as they were, in this table.
    with closing(sqlite3.connect(tmp_path / "cloud.db")) as db, db:
        db.execute("CREATE TABLE resources (id TEXT PRIMARY KEY, type TEXT, name TEXT, state TEXT)")
        rows = [(r["id"], r["type"], r["urn"].split("::")[3], json.dumps(r["outputs"])) for r in resources]
        db.executemany("INSERT INTO resources VALUES (?, ?, ?, ?)", rows)
    cloud = Cloud(tmp_path, builtin())
    with closing(cloud.store):
        for resource in resources:
            stand_in, state = cloud.stand_in(resource["type"]), cloud.read(resource["id"], resource["outputs"])
            olds = reading.refreshed_inputs(stand_in, resource["inputs"], state)
            news = planning.check(stand_in, "name", olds, resource["inputs"], b"seed")
            assert planning.diff(stand_in, state, olds, news, []) == []


@each_release
def test_the_manuals_programs_change_nothing_in_the_folder_that_their_release_left(
    tmp_path, python_for_programs, release
):
    unpack(release / "sandbox.tar.xz", tmp_path)
    program, journal = tmp_path / "__main__.py", tmp_path / ".sandbox" / "journal.jsonl"
    # What `import_ids` still held back changes in place, as the changelog says.
    held_back = {"legacy-old-0", "legacy-old-0-cluster"} if "import_ids" in program.read_text() else set()
    program.write_text(with_existing(program.read_text()))
    before = journal.read_text()
    script = f"""
        export PULUMI_PYTHON_CMD={shlex.quote(python_for_programs)}
        onchange review --stack dev --refresh --format json && pulumi up --stack dev --yes --skip-preview >&2
    """
    command = [Path(sys.executable).with_name("onchange"), "sandbox", "--dir=.sandbox", "--", "sh", "-c", script]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    report, expected = json.loads(done.stdout), {(name, "update") for name in held_back}
    assert ({(change["name"], change["effect"]) for change in report["changes"]}, report["deferred"]) == (expected, [])
    since = map(json.loads, journal.read_text().removeprefix(before).splitlines())
    assert {(entry["name"], entry["action"]) for entry in since} == expected
