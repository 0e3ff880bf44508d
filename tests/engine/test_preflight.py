"""What an edit needs of the cloud is asked for before a running member is touched."""

import pytest

from pulumi_onchange.sandbox import offers
from tests.samples import Code, component, raw, secret

NODES = ["n0", "n1"]
FLAVORS = {"small": {"vcpus": 1, "ram": 512}, "large": {"vcpus": 4, "ram": 512}}


@pytest.fixture
def offer(project):
    def limit(kind, *names, **facts):
        offers.limit_to(project.cloud.store, kind, {name: {} for name in names} | facts)

    limit("image", "image-1", **{"image-2": {"name": "rocky-9.6"}})
    limit("flavor", **FLAVORS)
    limit("key", "key-1")
    limit("network", "net-1", "default", "subnet-n0")
    return limit


@pytest.mark.floor
@pytest.mark.parametrize(
    ("kind", "edit", "lacking"),
    [
        (
            "ComputeGroup",
            {
                "image_id": secret("x"),
                "flavor": "lrge",
                "key_pair": "y",
                "networks": [{"name": "net", "network_id": "z"}],
            },
            ["such image", "flavor lrge", "key pair y", "network z"],
        ),
        (
            "GceInstanceSet",
            {"image": "projects/p/global/images/x", "machine_type": "lrge", "network": "z"},
            ["image projects/p/global/images/x", "machine type lrge", "network z"],
        ),
        ("VsiSet", {"image_id": "x", "profile": "lrge", "ssh_key_ids": ["key-1", "y"]}, ["image x", "profile lrge"]),
    ],
)
def test_what_the_cloud_lacks_is_refused(project, offer, kind, edit, lacking):
    project.up(component(kind))
    assert project.fails(component(kind, **edit), saying="No running member has been touched") == []
    assert [what for what in lacking if f"the cloud has no {what}, which n0" not in project.output] == []
    assert f"no {lacking[0]}" in project.review(status=2)["error"]


def test_a_deleted_image_stops_only_what_needs_it_and_a_key_can_come_with_the_edit(project, offer):
    def group(**more):
        return component("ComputeGroup", on_change={"image": "ignore"}, **more)

    project.up(group())
    offer("image", "image-2")
    assert project.up(group(flavor="large")).actions() == {"a-n0": ["restart"]}
    project.run("onchange", "roll", "n0", "--force", "--yes", status=2)
    assert "no image image-1" in project.output

    key = raw("openstack.compute.Keypair", "key", name="key-2")
    project.write(key, group(flavor="large", image_id="image-2", key_pair=Code("made['key'].name")))
    assert project.review()["verdict"].startswith("1 server replaced")


def test_a_cluster_is_checked_whole_and_so_is_its_quota(project, offer):
    def cluster(flavor, image="image-1"):
        compute = {"general": {"nodes": NODES, "flavor": flavor}}
        return component("SlurmCluster", image_id=image, compute=compute, max_unavailable=3)

    def quota(cores):
        offer(
            "quota",
            compute={"maxTotalCores": cores, "totalCoresUsed": 3, "maxTotalInstances": 3, "totalInstancesUsed": 3},
        )

    project.up(cluster("small"))
    assert project.fails(cluster("lrge", "image-2"), saying="compute.general.flavor: the cloud has no flavor") == []
    quota(8)
    assert project.fails(cluster("large", "image-2"), saying="to 9 cores, and it may have 8") == []
    quota(9)
    assert project.up().of("a-general-n1") == ["delete", "create"]


def test_an_image_is_shown_by_its_name_too(project, offer):
    project.up(component("VsiSet", on_change={"image": "ignore"}))
    project.write(component("VsiSet", image_id="image-2", on_change={"image": "ignore"}))
    assert "image-1 → rocky-9.6 (image-2)" in project.run("onchange", "review", "--format=markdown")
    project.up()
    assert "image-1 → rocky-9.6 (image-2)" in project.run("onchange", "status")
