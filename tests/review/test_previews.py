"""A saved preview, held against the project in which it is reviewed."""

import json

import pytest

from pulumi_onchange import settings
from pulumi_onchange.pulumi_io import ReadError
from pulumi_onchange.review import previews
from tests.review.steps import preview, wipe


@pytest.fixture
def read_beside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "preview.json").write_text(json.dumps(preview(wipe("a"))))

    def read(name, text):
        (tmp_path / name).write_text(text)
        return previews.read(["preview.json"], "dev", settings.load(), None)

    return read


def test_a_project_file_in_json_gives_its_name(read_beside):
    assert read_beside("Pulumi.json", '{\n\t"name": "project"\n}')
    with pytest.raises(ReadError, match="another project"):
        read_beside("Pulumi.json", '{\n\t"name": "other"\n}')


def test_a_project_file_that_only_pulumi_reads_does_not_stop_the_review(read_beside, capsys):
    assert read_beside("Pulumi.yaml", "name: project\nvariables: {padding: =}")
    assert "project is not checked" in capsys.readouterr().err
