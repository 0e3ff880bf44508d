"""What `python -m tools.record states` has kept of each release, and the changelog's steps for its examples."""

import json
import re
import tarfile

import pytest

from tests.samples import ROOT

STATES = ROOT / "tests" / "release" / "states"
RELEASES = sorted(STATES.iterdir())
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def unpack(archive, folder):
    with tarfile.open(archive) as packed:
        for entry in packed:
            (folder / entry.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / entry.name).write_bytes(packed.extractfile(entry).read())


def blocks(release, *languages, page=""):
    manual = json.loads((release / "manual.json").read_text())
    return [block["text"] for block in manual if block["language"] in languages and block["page"].endswith(page)]


def with_existing(program):
    """The step of 0.3.0 for `import_ids` and `adopted`."""
    return re.sub(r'"adopted": \[.*?\],', "", program).replace('"import_ids"', '"existing"')
