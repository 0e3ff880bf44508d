"""The cloud that an earlier release left in a sandbox folder reads back with no change."""

import json
import sqlite3
from contextlib import closing

import pytest

from pulumi_onchange.catalog import builtin
from pulumi_onchange.sandbox import planning, reading
from pulumi_onchange.sandbox.cloud import Cloud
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
