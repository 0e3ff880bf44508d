import asyncio
import os
import subprocess
import sys

import pulumi
import pytest
import semver
from hypothesis import settings

from pulumi_onchange import toolchain
from pulumi_onchange.common.versions import RECENT_CLI
from pulumi_onchange.sandbox.session import open_sandbox

pytest.register_assert_rewrite("tests.project")

from tests import warm_python  # noqa: E402
from tests.project import Project  # noqa: E402

# The suite starts hundreds of programs, and the time goes to starting them.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["GOGC"] = "off"
os.environ["GOMEMLIMIT"] = "1GiB"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def python_for_programs():
    with warm_python.serve() as command:
        yield command


@pytest.fixture
def sandbox(request, tmp_path, python_for_programs, is_recent):
    if not (is_recent or request.node.get_closest_marker("floor")):
        pytest.fail(f"This test needs Pulumi CLI {RECENT_CLI} or newer on PATH. `make test` sees to that.")
    with open_sandbox(tmp_path / "sandbox") as box:
        box.env["PULUMI_PYTHON_CMD"] = python_for_programs
        yield box


@pytest.fixture
def project(tmp_path, sandbox):
    return Project(tmp_path / "project", sandbox)


@pytest.fixture
def other_project(tmp_path, sandbox):
    """A second project in the same clouds, for what exists before ours does."""
    return Project(tmp_path / "other", sandbox)


@pytest.fixture(scope="session")
def is_recent():
    """Only a test that is marked `floor` has a use for this, and it asserts something at both levels."""
    version = subprocess.run([toolchain.pulumi(), "version"], capture_output=True, text=True, check=True).stdout
    return semver.Version.parse(version.strip().removeprefix("v")) >= RECENT_CLI


@pytest.fixture(scope="session")
def ibm_sdk(tmp_path_factory):
    with open_sandbox(tmp_path_factory.mktemp("sdk")) as box:
        sys.path.append(box.env["PYTHONPATH"].split(":")[0])


class Recorder(pulumi.runtime.Mocks):
    def __init__(self):
        self.inputs = {}

    def new_resource(self, args):
        self.inputs.setdefault(args.name, args.inputs)
        return f"{args.name}-id", {"allFixedIps": ["10.0.0.1"], **args.inputs}

    def call(self, args):
        return {}


@pytest.fixture
def declare(ibm_sdk):
    """Runs a function as a program against mocks, and gives each resource's inputs by name."""
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    recorder = Recorder()
    pulumi.runtime.reset_options()
    pulumi.runtime.settings.set_root_resource(None)
    pulumi.runtime.set_mocks(recorder, preview=False)

    def run(program):
        pulumi.runtime.test(lambda: program() and None)()
        return recorder.inputs

    run.inputs = recorder.inputs
    yield run
    loop.run_until_complete(asyncio.gather(*asyncio.all_tasks(loop), asyncio.sleep(0), return_exceptions=True))
