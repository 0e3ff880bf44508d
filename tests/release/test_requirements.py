import re
import tomllib
from importlib import metadata

import pulumi
import pytest

from pulumi_onchange import catalog
from pulumi_onchange.runtime import sdk_versions, sdks
from tests.docs.test_reference import rows
from tests.samples import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_the_manual_names_what_each_extra_installs():
    [table] = rows("docs/tasks/install.md", "1. Install the package")
    listed = {extra: sorted(installs.split("`, `")) for extra, _, installs in table}
    extras = {name: sorted(own) for name, own in PROJECT["optional-dependencies"].items() if name not in ("all", "dev")}
    assert listed == {"None": [line for line in PROJECT["dependencies"] if line.startswith("pulumi")], **extras}


def test_the_pack_and_the_review_install_beside_any_provider_sdk():
    required = [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["policy"]]
    assert {re.match(r"[\w-]+", line)[0] for line in required if line.startswith("pulumi")} == {
        "pulumi",
        "pulumi-policy",
    }


def test_a_component_refuses_an_sdk_that_is_older_than_its_extra_allows(monkeypatch):
    sdk_versions.check.cache_clear()
    monkeypatch.setattr(metadata, "version", lambda name: "8.41.1")
    with pytest.raises(pulumi.RunError, match=r"need pulumi-gcp 10\.2 or newer, and 8\.41\.1 is installed"):
        sdks.module_of(catalog.builtin()["gcp:compute/instance:Instance"])
