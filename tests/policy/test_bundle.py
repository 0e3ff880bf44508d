import shutil

import pytest

from pulumi_onchange.common.errors import ToolError
from pulumi_onchange.policy import bundle, team_catalog
from tests.samples import ROOT


def test_the_checkouts_pack_is_the_exported_one_but_for_its_virtualenv():
    for name in ("PulumiPolicy.yaml", "__main__.py", "requirements.txt"):
        assert (ROOT / "policy" / name).read_text().replace("../.venv", "venv") == bundle.FILES[name]
    assert all(line in (ROOT / "pyproject.toml").read_text() for line in bundle.FILES["requirements.txt"].split())


def test_an_export_can_be_repeated_but_overwrites_nothing_else(tmp_path):
    bundle.export(tmp_path / "pack", {})
    shutil.rmtree(tmp_path / "pack" / "venv")
    bundle.export(tmp_path / "pack", {})
    (tmp_path / "__main__.py").write_text("mine")
    with pytest.raises(ToolError, match="other files"):
        bundle.export(tmp_path, {})
    assert (tmp_path / "__main__.py").read_text() == "mine"


@pytest.mark.parametrize("is_published", [False, True])
def test_a_pack_carries_its_catalogs_and_only_a_local_one_reads_the_projects(tmp_path, monkeypatch, is_published):
    bundle.export(tmp_path / "pack", {"team.json": {"others": {"data": ["acme:x:Vault"]}}}, is_published)
    (tmp_path / "loose.yaml").write_text(
        "types: {'openstack:compute/instance:Instance': {aspects: {image: {paths: []}}}}"
    )
    (tmp_path / "onchange.yaml").write_text("catalogs: [loose.yaml]")
    monkeypatch.setenv("ONCHANGE_CONFIG", str(tmp_path / "onchange.yaml"))
    catalog = team_catalog.load(tmp_path / "pack")
    assert catalog.holds("acme:x:Vault") == "data"
    assert bool(catalog["openstack:compute/instance:Instance"].aspects["image"].paths) is is_published
