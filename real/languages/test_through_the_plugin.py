"""What a component promises in Python holds in the plugin's process too. The programs are YAML, for speed."""

import shutil
import sys

import pytest
import yaml

from pulumi_onchange.catalog.intents import Options
from pulumi_onchange.common.paths import camel
from tests.samples import ROOT, arguments

VOLUMES = {"data": {"size": 10}}


def write_yaml(project, outputs=None, **resources):
    """Sets the program, and keeps the rest of the project file."""
    file = project.folder / "Pulumi.yaml"
    program = {"runtime": "yaml", "resources": resources, "outputs": outputs or {}}
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | program))


def resource(kind, name, /, options=None, **properties):
    """A component with its smallest arguments, and these besides."""
    smallest = {camel(key): value for key, value in arguments(kind, name).items()}
    if "networks" in smallest:
        smallest["networks"] = [{"name": "net", "networkId": "net-1"}]
    return {"type": f"onchange:index:{kind}", "properties": smallest | properties, "options": options or {}}


@pytest.fixture
def project(open_project, tmp_path):
    """The package runs in the tests' own virtualenv, which saves its install."""
    plugin, project = tmp_path / "plugin", open_project()
    plugin.mkdir()
    shutil.copy(ROOT / "__main__.py", plugin)
    (plugin / "PulumiPlugin.yaml").write_text("runtime: python\n")
    (project.folder / "Pulumi.yaml").write_text(yaml.dump({"name": "project", "packages": {"onchange": str(plugin)}}))
    return project


def test_outputs_secrets_and_options_reach_the_children_and_a_rename_touches_nothing(project):
    def second(**options):
        return resource(
            "ComputeGroup",
            "b",
            {"customTimeouts": {"create": "45m"}, **options},
            networks=[{"name": "net", "networkId": "${a.instanceIds.n0}"}],
            additionalCloudConfig="password: $${word}\n",
            additionalCloudConfigVars={"word": {"fn::secret": "hunter2"}},
            extraVolumes=VOLUMES,
        )

    write_yaml(project, a=resource("ComputeGroup", "a"), b=second())
    assert {"a-n0", "b-n0", "b-n0-data"} <= {change["name"] for change in project.review()["changes"]}
    project.up()
    states = project.resources()
    assert project.live("b-n0-net")["networkId"] == states["a-n0"]["id"]
    assert states["a-n0"]["parent"] in states["b-n0-net"]["dependencies"]
    assert "password: hunter2" in str(states["b-n0"]["inputs"]["userData"])
    assert "hunter2" not in project.pulumi("stack", "export")
    assert states["b-n0"]["customTimeouts"]["create"] == 45 * 60

    was = "urn:pulumi:dev::project::onchange:index:ComputeGroup::b"
    write_yaml(project, a=resource("ComputeGroup", "a"), renamed=second(aliases=[was]))
    assert project.up() == []
    assert "renamed-n0" in project.resources()


def test_a_refusal_names_the_argument_as_the_program_does_and_changes_nothing(project):
    write_yaml(project, a=resource("ComputeGroup", "a", extraVolumes=VOLUMES, retainVolumes=False))
    project.up()
    for edit, saying in [
        ({"maxUnavailable": 0}, "maxUnavailable: must be at least 1"),
        ({"extraVolumes": {"data": {}}}, "so Pulumi would delete that volume"),
    ]:
        write_yaml(project, a=resource("ComputeGroup", "a", **edit))
        assert project.fails(saying=saying) == []
        assert "Traceback" not in project.output
        assert "RunError" not in project.output


def test_a_drain_runs_in_the_projects_folder_before_a_replacement_and_a_removal(project):
    def group(**properties):
        rollout = {"drain": ["sh", "-c", "echo $ONCHANGE_MEMBER >> drained; test ! -e busy"]}
        write_yaml(project, a=resource("ComputeGroup", "a", rollout=rollout, maxUnavailable=1, **properties))

    drained, busy = project.folder / "drained", project.folder / "busy"
    group(nodes=["n0", "n1"])
    project.up()
    assert not drained.exists()

    group(nodes=["n0"], imageId="image-2")
    busy.touch()
    assert project.fails(saying="n0") == []
    busy.unlink()
    journal = project.up()
    assert (journal.of("a-n0"), journal.of("a-n1")) == (["delete", "create"], ["delete"])
    assert drained.read_text().split() == ["n0", "n0", "n1"]


def test_a_stamp_goes_when_the_programs_transform_takes_its_option(project):
    """YAML has no transforms, so this program is Python, calling the plugin as a generated SDK does."""
    file = project.folder / "Pulumi.yaml"
    file.write_text(file.read_text() + "runtime: python\n")
    inputs = {name: resource("ComputeGroup", name)["properties"] for name in "ab"}
    (project.folder / "__main__.py").write_text(f"""
import pulumi

def strip(args):
    if args.name == "a-n0":
        args.opts.replace_on_changes = None
        return pulumi.ResourceTransformResult(args.props, args.opts)

pulumi.runtime.register_resource_transform(strip)
for name, inputs in {inputs}.items():
    pulumi.ComponentResource("onchange:index:ComputeGroup", name, inputs, remote=True)
""")
    project.up()
    stripped, whole = (Options.read(project.resources()[name]["ignoreChanges"]).replace for name in ("a-n0", "b-n0"))
    assert "imageId" in whole
    assert not stripped


def test_many_components_start_at_once(project):
    write_yaml(project, **{f"g{number}": resource("ComputeGroup", f"g{number}") for number in range(100)})
    assert len(project.up()) == 200


def test_bare_metal_is_reloaded_once_pulumi_has_a_python_for_it(project, tmp_path):
    def server(code):
        write_yaml(project, {"os": "${db.runningOs}"}, db=resource("BareMetalServer", "db", osReferenceCode=code))

    bare = tmp_path / "bare"
    project.run(sys.executable, "-m", "venv", "--without-pip", bare)
    project.env["PULUMI_RUNTIME_VIRTUALENV"] = str(bare)
    server("UBUNTU_22_64")
    assert project.fails(saying="export PULUMI_PYTHON_CMD=") == []

    del project.env["PULUMI_RUNTIME_VIRTUALENV"]
    project.pulumi("config", "set", "--secret", "ibm:iaasClassicApiKey", project.env.pop("IAAS_CLASSIC_API_KEY"))
    assert project.up().actions() == {"db": ["create"]}
    server("ROCKY_9_64")
    assert project.deploy(pack=True).actions() == {"db": ["rebuild"]}
    assert project.outputs() == {"os": "ROCKY_9_64"}
    project.pulumi("refresh", "--skip-preview")
    project.pulumi("destroy", "--skip-preview")
    assert project.journal().of("db") == ["create", "rebuild", "delete"]
