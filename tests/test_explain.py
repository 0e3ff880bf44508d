import pytest

from pulumi_onchange.errors import ToolError
from pulumi_onchange.explain import explain


@pytest.mark.parametrize(
    ("type_name", "path", "words"),
    [
        ("openstack:compute/instance:Instance", "imageId", ["rebuild", "disk wiped", "Aspect: image", "not run"]),
        ("NodePool", "node_config.secondary_boot_disks.disk_image", ["diskImage: replace", "measured"]),
        ("google_compute_instance", 'metadata["startup-script"]', ["metadata: update", "next boot"]),
        ("gcp.compute.Instance", "network_interface[0].network_ip", ["networkInterfaces[*].networkIp: "]),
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
    answer = "\n".join(explain(type_name, path))
    assert [word for word in words if word not in answer] == []


@pytest.mark.parametrize(
    ("type_name", "path", "words"),
    [
        ("Instance", None, "several types"),
        ("aws:ec2", None, "not in the catalog"),
        ("NodePool", "verison", "mean version"),
    ],
)
def test_it_suggests_what_was_meant(type_name, path, words):
    with pytest.raises(ToolError, match=words):
        list(explain(type_name, path))
