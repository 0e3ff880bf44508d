"""A secret in any argument that can take one is in nothing that we write."""

import hashlib
import itertools
import json
import re
import typing

import pulumi
import pytest

import pulumi_onchange
from pulumi_onchange.component.shapes import members_of
from tests.samples import BALANCER, component, secret

# Pulumi cannot encrypt a resource's id, and the providers make ids of these.
IN_IDS = {
    "GceInstanceSet": {"zone", "zones", "instance_groups", "project"},
    "GkeNodePool": {"cluster", "location", "project"},
    "VsiSet": {"subnets.id", "secondary_subnets.id"},
}
# These cannot be given beside others that are planted, so a second program has them.
RIVALS = {
    "ComputeGroup": {"pin_to", "node_user_data", "root_volume_size", "root_volume_type"},
    "VsiSet": {"catalog_offering.version_crn", "catalog_offering.plan_crn", "dedicated_host_id"},
}
LEFT_OUT = {
    "VsiSet": {"catalog_offering.offering_crn", "boot_volume_snapshot_crn"},
    "GkeNodePool": {"deletion_policy"},
}


class Planter:
    def __init__(self):
        self.words, self._count = {}, itertools.count(100)

    def text(self, place, template="{}"):
        word = f"hush{next(self._count)}"
        self.words[word] = place
        return template.format(word)

    def address(self, place):
        address = f"10.99.{next(self._count) % 250}.77"
        self.words[address] = place
        return address

    def value(self, place, hint):
        """Numbers and flags are too common to search for."""
        origin, parts, name = typing.get_origin(hint), typing.get_args(hint), place.rpartition(".")[2]
        if origin is list:
            return [self.value(place, plain(parts[0]))] if plain(parts[0]) is str else None
        if origin is dict:
            return {self.text(place): self.text(place)}
        if hint is not str:
            return None
        if name == "os_reference_code":
            self.words["ROCKY_9_64"] = place
            return "ROCKY_9_64"
        if re.search("ips$|ip_addresses|_address$|_ip$", name):
            return self.address(place)
        if re.search("user_data|script$|user_metadata", name):
            return self.text(place, "#!/bin/sh\necho {}\n")
        return self.text(place, "packages: [{}]" if name == "additional_cloud_config" else "{}")


def plain(hint):
    return typing.get_args(hint)[0] if takes_a_secret(hint) else hint


def takes_a_secret(hint):
    return any(getattr(part, "__origin__", None) is pulumi.Output for part in typing.get_args(hint))


def planted(shape, frame, planter, wanted, at=""):
    """The frame, with a secret in each of its arguments, at any depth, that can be one."""
    args = dict(frame)
    for name, (hint, _) in members_of(shape).items():
        place, inner = f"{at}{name}", (typing.get_args(hint) or [hint])[-1]
        if takes_a_secret(hint) and typing.get_origin(hint) is not dict:
            if wanted(place) and (value := planter.value(place, plain(hint))) is not None:
                args[name] = secret(value)
        elif typing.get_origin(hint) is dict and takes_a_secret(inner):
            if wanted(place):
                key = frame.get("#member", "n0") if not re.search("metadata|labels|vars|vnic", name) else "net"
                args[name] = {key: secret(planter.value(place, plain(inner)))}
        elif name in frame and typing.is_typeddict(inner):

            def each(one, inner=inner, place=place):
                return planted(inner, {"#member": frame.get("#member", "n0")} | one, planter, wanted, f"{place}.")

            given = frame[name]
            if typing.get_origin(hint) is list:
                args[name] = list(map(each, given))
            else:
                args[name] = {k: each(v) for k, v in given.items()} if typing.get_origin(hint) is dict else each(given)
    args.pop("#member", None)
    return args


def frames(is_second):
    group = {"name": "own", "rules": [{"name": "in", "direction": "inbound"}]}
    node = {"extra_volumes": {"data": {"size": 1}}}
    yield "ComputeGroup", {"networks": [{"name": "net"}], "volume_backed": is_second, **node}
    yield "GceInstanceSet", {"data_disks": {"data": {"size": 1}}, "service_account": {}}
    yield "GkeNodePool", {"node_config": {"labels": secret({"hush0": "hush1"}), "machine_type": secret("hush2")}}
    yield "BareMetalServer", {"allow_replacement": True}
    yield (
        "VsiSet",
        {
            "#member": "n0-001",
            "subnets": [{"name": "n0", "id": "subnet-1"}],
            "volumes": {"data": {"capacity": 1}},
            "security_group": group,
            "load_balancers": [BALANCER | {"dns": {}}],
            "install_logging_agent": True,
            "install_monitoring_agent": True,
            **({"catalog_offering": {}, "image_id": None} if is_second else {}),
        },
    )
    if not is_second:
        compute = {"general": {"nodes": ["n0"], **node}}
        yield "SlurmCluster", {"#member": "control", "networks": [{"name": "net"}], "control": {}, "compute": compute}


def program(planter, is_second, **more):
    for kind, frame in frames(is_second):

        def wanted(place, kind=kind):
            rivals = RIVALS.get("ComputeGroup" if kind == "SlurmCluster" else kind, ())
            never = {*IN_IDS.get(kind, ()), *LEFT_OUT.get(kind, ()), "load_balancers.subnet_id_to_provision_nlb"}
            given_way = {"image_id", "images", "placement_group_id"} if is_second and kind == "VsiSet" else ()
            is_rival = place in rivals or place.rpartition(".")[2] in rivals
            return place not in {*never, *given_way} and (is_second or not is_rival)

        shape = getattr(pulumi_onchange, f"{kind}Args")
        if kind == "SlurmCluster":
            frame["compute"]["general"]["#member"] = "n0"
        yield component(kind, kind.lower(), **planted(shape, frame, planter, wanted) | more.get(kind, {}))


def leaks(planter, texts):
    """Of each secret, and of its unsalted digests."""
    found = set()
    for word, place in {**planter.words, "hush0": "labels", "hush1": "labels", "hush2": "machine_type"}.items():
        forms = (word, f"#!/bin/sh\necho {word}\n", json.dumps(word), json.dumps([word]))
        digests = [hashlib.new(name, form.encode()).hexdigest()[:8] for name in ("sha1", "sha256") for form in forms]
        for where, text in texts.items():
            if match := re.search("|".join([rf"{re.escape(word)}(?!\d)", *digests]), text):
                found.add(f"{place} in {where}: ...{' '.join(text[max(0, match.start() - 150) : match.end()].split())}")
    return sorted(found)


@pytest.mark.parametrize("is_second", [False, True])
def test_no_secret_is_in_anything_that_we_write(project, is_second):
    planter, texts = Planter(), {}

    def look(*command, status=0):
        project.run(*command, status=status)
        texts[" ".join(command)] = project.output

    project.write(*program(planter, is_second))
    look("pulumi", "up", "--skip-preview", "--non-interactive")
    assert len(planter.words) > 100
    deferred = {
        "ComputeGroup": {"flavors": {"n0": secret(planter.text("flavors"))}, "on_change": {"flavor": "ignore"}},
        "GceInstanceSet": {"startup_script": secret(planter.text("script")), "on_change": {"startup_script": "ignore"}},
        "VsiSet": {"profile": secret(planter.text("profile"))},
    }
    project.write(*program(Planter(), is_second, **deferred))
    look("onchange", "review", "--save=saved.json", "--format=json", status=1)
    assert {held["aspect"] for held in json.loads(project.output)["deferred"]} >= {"flavor", "startup_script"}
    for format in ("text", "markdown", "sarif"):
        look("onchange", "review", "--preview=saved.json", f"--format={format}", status=1)
    project.up()
    look("pulumi", "stack", "export")
    (project.folder / "state.json").write_text(project.output)
    for command in (["status", "--format=json"], ["status", "*"], ["inventory"], ["inventory", "--list"]):
        look("onchange", *command, "--state=state.json")
    texts["the saved preview"] = (project.folder / "saved.json").read_text()
    assert not (found := leaks(planter, texts)), "\n".join(found)


def test_an_error_does_not_quote_a_secret_or_its_keys(project):
    for line in (
        component("GceInstanceSet", metadata=secret({"hush-key": ["hush-value"]})),
        component("GceInstanceSet", metadata=secret({"hush-key": "x" * 300_000})),
        component("GkeNodePool", node_config=secret({"hush-key": 1})),
    ):
        project.fails(line.replace(repr("x" * 300_000), "'x' * 300_000"), saying="cannot use its arguments")
        assert "hush" not in project.output


def test_a_floating_ip_that_becomes_a_secret_keeps_its_link_and_loses_its_digest(project):
    def group(**addresses):
        return component("ComputeGroup", nodes=["n0", "n1"], floating_ips=addresses)

    project.up(group(n0="203.0.113.1", n1="203.0.113.2"))
    one, two = secret("203.0.113.1"), secret("203.0.113.2")
    assert project.up(group(n0=one, n1=two)) == []
    assert {"a-floating-ip-n0", "a-floating-ip-n1"} <= project.resources().keys()
    assert project.fails(group(n0=two, n1=one), saying="in an update of its own first") == []
