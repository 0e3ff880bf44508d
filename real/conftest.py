import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite(
    "real.stack", "real.trial", "real.google.trial", "real.google.stops", "real.scenarios.both", "real.migration.tofu"
)

from pulumi_onchange.sandbox.session import open_sandbox  # noqa: E402
from real.environment import private_pulumi  # noqa: E402
from real.google.api.cloud import open_google  # noqa: E402
from real.google.environment import stack_on  # noqa: E402
from real.google.trial import GoogleTrial  # noqa: E402
from real.lab.running import FOLDER_VARIABLE, Lab, open_lab  # noqa: E402
from real.stack import Stack  # noqa: E402
from real.trial import Trial  # noqa: E402
from real.witnesses.lab import LabWitness  # noqa: E402
from real.witnesses.sandbox import SandboxWitness  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--only", choices=("lab", "sandbox"), help="Run the scenarios on one cloud, and compare nothing.")


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """The lab that ONCHANGE_LAB names, or else one that lasts as long as the session."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        yield Lab(Path(folder))
    else:
        with open_lab(tmp_path_factory.mktemp("lab")) as started:
            yield started


@pytest.fixture
def openstack(lab):
    """An empty project in the lab, and what Nova, Neutron and Cinder say of it."""
    return LabWitness(lab)


@pytest.fixture
def pulumi_env(tmp_path):
    """Today's CLI and the real OpenStack plugin, with a private home and backend, and no way to download."""
    with private_pulumi(tmp_path / "pulumi") as env:
        yield env


@pytest.fixture
def lab_env(pulumi_env, lab, openstack):
    """The same, with the credentials of the test's project."""
    return pulumi_env | lab.env(openstack.user)


@pytest.fixture
def lab_trial(tmp_path, lab_env, openstack):
    return Trial(Stack(tmp_path / "on-lab", lab_env), openstack)


@pytest.fixture
def sandbox_trial(tmp_path, pulumi_env, monkeypatch):
    monkeypatch.setenv("PATH", pulumi_env["PATH"])
    with open_sandbox(tmp_path / "sandbox") as box:
        yield Trial(Stack(tmp_path / "on-sandbox", pulumi_env | box.env), SandboxWitness(box.cloud))


@pytest.fixture
def google():
    """The stand-in for Google's API, with an empty project."""
    with open_google() as running:
        yield running


@pytest.fixture
def google_stack(tmp_path, pulumi_env, google):
    """A new stack on the real Google provider, which is pointed at the stand-in."""
    return stack_on(google, tmp_path / "on-google", pulumi_env)


@pytest.fixture
def google_trial(google_stack, google):
    return GoogleTrial(google_stack, google)
