import json
import shutil
from pathlib import Path

from real.migration.tofu import Tofu


def test_a_cluster_moves_in_with_one_update_and_opentofu_lets_go(tmp_path, lab_trial, lab_env, openstack):
    trial, stack = lab_trial, lab_trial.stack
    old = Tofu(shutil.copytree(Path(__file__).with_name("cluster"), tmp_path / "old"), lab_env)
    images = [openstack.image_id(name) for name in ("image-a", "image-b")]
    site = {
        "image": images[0],
        "network": openstack.network_id("private"),
        "subnet": openstack.api.neutron.get("subnets", name="private")[0]["id"],
        "floating_ip": openstack.make_floating_ip(),
    }
    (old.folder / "terraform.tfvars.json").write_text(json.dumps({"site": site}))
    old.run("get")
    old.run("apply", "-auto-approve")
    state, built = old.folder / "terraform.tfstate", openstack.servers()
    written, log = state.read_bytes(), openstack.whole_log()

    said = stack.run("onchange", "migrate", str(state), f"--out={tmp_path / 'new'}")
    assert "1 SlurmCluster" in said
    assert state.read_bytes() == written
    shutil.copytree(tmp_path / "new", stack.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("Pulumi.yaml"))
    program = stack.folder / "__main__.py"
    program.write_text(program.read_text().replace('!= "production"', '!= "dev"'))
    moved = trial.deploy()
    assert openstack.whole_log() == log
    assert {name: (server.id, server.belongings) for name, server in moved.after.items()} == {
        name: (server.id, server.belongings) for name, server in built.items()
    }
    trial.assert_settled()
    assert trial.pending() == {}

    (old.folder / "main.tf").unlink()
    shutil.copy(stack.folder / "removed.tf", old.folder)
    assert old.planned_actions() == {"forget", "no-op"}
    old.run("apply", "plan")
    assert old.run("state", "list").split() == ["openstack_networking_secgroup_v2.cluster"]
    assert openstack.servers() == moved.after

    program.write_text(program.read_text().replace(*images))
    stack.review()
    upgraded = trial.up()
    assert upgraded.effects == {"hpc-control": "replace", "hpc-login-0": "rebuild"}
    assert trial.pending() == {"hpc-c0": ["image"], "hpc-c1": ["image"]}
    assert {name: server.belongings for name, server in upgraded.after.items()} == {
        name: server.belongings for name, server in built.items()
    }
    trial.assert_settled()
