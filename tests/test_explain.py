import pytest

from pulumi_onchange.catalog import builtin
from pulumi_onchange.common.errors import ToolError
from pulumi_onchange.explain import explain


@pytest.mark.parametrize(
    ("type_name", "path", "words"),
    [
        ("openstack:compute/instance:Instance", "imageId", ["rebuild", "disk wiped", "Aspect: image", "How we know"]),
        ("NodePool", "node_config.secondary_boot_disks.disk_image", ["diskImage: replace", "measured"]),
        ("google_compute_instance", 'metadata["startup-script"]', ["metadata: update", "next boot"]),
        ("gcp.compute.Instance", "network_interface[0].network_ip", ["networkInterfaces[*].networkIp: "]),
        ("gcp.compute.Instance", "metadata.user-data", ["only at the first boot", "Aspect: user_data"]),
        ("gcp.compute.Disk", "size", ["Can be replace instead: A disk cannot shrink"]),
        ("computebaremetal", "os_reference_code", ["none", "replaceOnChanges cannot fire"]),
        ("IsInstance", None, ["replace      read      userData", "restart      read      profile"]),
        (
            "IsBareMetalServer",
            "primaryNetworkInterface.securityGroups",
            ["terraform-provider-ibm 2.5.0", "Older providers"],
        ),
    ],
)
def test_it_says_what_a_change_does_and_how_we_know(type_name, path, words):
    answer = "\n".join(explain(type_name, path, builtin()))
    assert [word for word in words if word not in answer] == []


@pytest.mark.parametrize(
    ("type_name", "path", "words"),
    [
        ("Instance", None, "several types"),
        ("acme:box", None, "not in the catalog"),
        ("NodePol", None, "Did you mean one of:\n  gcp:container/nodePool"),
        ("NodePool", "verison", "mean version"),
    ],
)
def test_it_suggests_what_was_meant(type_name, path, words):
    with pytest.raises(ToolError, match=words):
        list(explain(type_name, path, builtin()))


def test_it_reads_a_teams_types_and_lists_those_that_a_short_name_fits():
    fields = {"zone": {"effect": "replace", "how": "read"}}
    store = {"kind": "store", "noun": "pool", "fields": fields}
    catalog = builtin().merged("team", {"types": {"acme:x:NodePool": store}, "others": {"neither": ["acme:x:Tag"]}})
    assert "Its data is lost." in explain("acme.x.NodePool", "zone", catalog)
    with pytest.raises(ToolError, match="gcp:container/nodePool:NodePool\n  acme:x:NodePool"):
        list(explain("NodePool", "version", catalog))
    assert "plain update" in next(explain("acme:x:Tag", None, catalog))
