"""The first three laws, on the engine. Many seeds share a stack, so one update tries many edits.

ONCHANGE_SEEDS=200 runs that many.
"""

import json
import os
import random
import re
from collections import defaultdict
from itertools import product

import pytest

from pulumi_onchange import Effect
from pulumi_onchange.catalog.fields import sha1
from pulumi_onchange.openstack import cloud_config
from tests.laws.histories import HAZARDS, PLAIN, WRAPPED, History
from tests.project import Journal, foretold
from tests.samples import raw, raw_gce, raw_server

SEEDS, SEEDS_IN_A_STACK = int(os.environ.get("ONCHANGE_SEEDS", 18)), 40
VOLUMES = ("Volume", "IsVolume", "Disk")
HOLDERS = (*VOLUMES, "Port", "Address", "IsSubnetReservedIp", "ComputeBareMetal")
MACHINES = ("Instance", "IsInstance", "NodePool", "ComputeBareMetal")
# A pool that has a name of its own has a digest in that of its resource, once its component is renamed.
OWNER = re.compile(r"s(\d+)([pw])r*(?:-[0-9a-f]{4}$|-general|-other)?(.*)")
TRANSFORM = "pulumi.runtime.register_resource_transform(lambda a: pulumi.ResourceTransformResult(a.props, a.opts))"
PROVIDERS = "providers = [openstack.Provider('mine'), gcp.Provider('mine'), ibm.Provider('mine')]"


def identity(token, name):
    """A resource's seed, twin, type and the rest of its name, none of which a rename changes."""
    seed, twin, rest = OWNER.fullmatch(name).groups()
    return int(seed), twin, token.rpartition(":")[2], rest


def cloud(project):
    with project.cloud.store.transaction():
        records = project.cloud.store.everything()
    found = {identity(record.type, record.name): record for record in records}
    assert len(found) == len(records), "A resource has a twin."
    return found


def machines(history, twin):
    """Each member's key in `cloud`."""
    kind = {"VsiSet": "IsInstance", "GkeNodePool": "NodePool", "BareMetalServer": "ComputeBareMetal"}
    return {key: identity(kind.get(history.kind, "Instance"), name) for key, name in history.machines(twin).items()}


def behind(history, key, record):
    """The aspects in which the cloud's machine is not what the program says."""
    text, stem = json.dumps(record.state), history.name(key[1], 0)
    wanted = {aspect: json.dumps(history.value(aspect))[1:-1] for aspect in history.intents}
    if history.kind == "ComputeGroup":
        fqdn = f"{stem}{key[3]}.{stem}.internal"
        wanted["user_data"] = sha1(cloud_config.render(fqdn, history.value("user_data"), None, False))
    return {
        aspect for aspect, value in wanted.items() if not re.search(rf"{re.escape(value)}\b|{re.escape(value)}\"", text)
    }


def nothing_is_lost_unasked(histories, before, after, done):
    for key in (key for key in before if key[2] in VOLUMES):
        assert key in after and after[key].id == before[key].id, f"{key} was lost"
    for history in histories:
        for twin in (PLAIN, WRAPPED):
            kept = [key[3] for key in machines(history, twin).values()]
            for key, record in before.items():
                if key[:2] != (history.seed, twin) or not key[3].startswith(tuple(kept)):
                    continue
                asked = key[2] in MACHINES and {history.intents[aspect] for aspect in behind(history, key, record)}
                if key[2] in HOLDERS or (key[2] in MACHINES and "replace" not in asked):
                    assert key in after and after[key].id == record.id, f"{key} was lost"
                assert done.get(key) != "rebuild" or "in_place" in asked, f"{key} was wiped"


def the_form_of_a_value_does_not_matter(histories, done, said):
    def of(effects, history, twin):
        return {key[2:]: effect for key, effect in effects.items() if key[:2] == (history.seed, twin)}

    for history in histories:
        assert of(done, history, WRAPPED) == of(done, history, PLAIN), f"seed {history.seed} did otherwise"
        if not history.has_unknowns:
            assert of(said, history, WRAPPED) == of(said, history, PLAIN), f"seed {history.seed} was judged otherwise"


def the_review_never_understates(done, said):
    for key, effect in done.items():
        assert Effect(said.get(key, "none")).rank >= Effect(effect).rank, f"{key} had a {effect}"


def pending_is_all_that_is_behind(histories, now, pending, is_complete):
    for history in histories:
        for twin in (PLAIN, WRAPPED):
            for member, key in machines(history, twin).items():
                lagging = behind(history, key, now[key]) if key in now else set()
                listed = {aspect for name in history.components(twin) for aspect in pending[name].get(member, {})}
                assert history.intents.keys() & listed == lagging, key
                assert not is_complete or {history.intents[aspect] for aspect in lagging} <= {"ignore"}, key


class Trial:
    def __init__(self, project, seeds):
        self.project, self.histories = project, [History(seed) for seed in seeds]
        self.prelude, self.has_provider = ["site = pulumi.ComponentResource('test:index:Site', 'site')"], False
        self.seen = defaultdict(int)

    def write(self):
        lines = (one.line(twin, self.has_provider) for one in self.histories for twin in (PLAIN, WRAPPED))
        self.project.write(*self.prelude, *lines)

    def deploy(self, other_project):
        """What is to be adopted is made by another stack first."""
        adopted = [one for one in self.histories if one.is_adopted]
        other_project.up("", *(one.line(twin) for one in adopted for twin in (PLAIN, WRAPPED)))
        theirs = cloud(self.project)
        for history, twin in product(adopted, (PLAIN, WRAPPED)):
            ids = {member: theirs[key].id for member, key in machines(history, twin).items()}
            history.existing[twin] = next(iter(ids.values()))
            if history.is_fleet:
                disks = {member: theirs[history.seed, twin, "Disk", f"-{member}-data"].id for member in ids}
                history.existing[twin] = {key: {"instance": ids[key], "disks": {"data": disks[key]}} for key in ids}
        self.write()
        done = {identity(*key): effect for key, effect in self.project.up().effects().items()}
        assert {done.get(key, "update") for key in theirs} <= {"update"}

    def edit(self, may_refactor=True):
        for history in self.histories:
            history.edit(may_refactor)

    def update(self, *flags):
        self.write()
        before, report = cloud(self.project), self.project.review("--", *flags)
        # Where a preview does not know a machine's name, it takes a rename for one machine less and one more.
        by_rank = sorted(foretold(report).items(), key=lambda entry: Effect(entry[1]).rank)
        said = {identity(*key): effect for key, effect in by_rank}
        # A renamed machine that is replaced goes under its old name, and comes under its new one.
        journal = Journal(one | {"name": OWNER.sub(r"s\1\2\3", one["name"])} for one in self.project.up(flags=flags))
        done = {identity(*key): effect for key, effect in journal.effects().items()}
        after = cloud(self.project)
        assert [change["name"] for change in report["changes"] if change["fails"] == "will"] == []
        nothing_is_lost_unasked(self.histories, before, after, done)
        the_form_of_a_value_does_not_matter(self.histories, done, said)
        the_review_never_understates(done, said)
        pending_is_all_that_is_behind(self.histories, after, self.project.outputs()["pending"], not flags)
        for effect in done.values():
            self.seen[effect] += 1

    def targets(self, dice):
        chosen = [one for one in self.histories if dice.random() < 0.5 and one.nodes == one.deployed_nodes]
        urns = (f"**onchange:index:{one.kind}::{one.name(twin)}" for one in chosen for twin in (PLAIN, WRAPPED))
        return ["--target-dependents", *(f"--target={urn}" for urn in urns)] if chosen else []

    def refuses(self, history):
        twin = history.dice.choice([PLAIN, WRAPPED])
        safe = history.line(twin, self.has_provider)
        history.hazard = hazard = history.dice.choice(HAZARDS[history.kind])
        risky, history.hazard = history.line(twin, self.has_provider), None
        self.write()
        program = self.project.folder / "__main__.py"
        program.write_text(program.read_text().replace(safe, risky))
        assert self.project.fails(saying="cannot use its arguments") == [], f"seed {history.seed}: {hazard}"


@pytest.mark.parametrize("first", range(0, SEEDS, SEEDS_IN_A_STACK))
def test_the_three_laws(project, other_project, first):
    dice, trial = random.Random(first), Trial(project, range(first, min(first + SEEDS_IN_A_STACK, SEEDS)))
    trial.deploy(other_project)

    trial.edit()
    trial.prelude.insert(0, TRANSFORM)
    trial.update()

    for history in trial.histories:
        history.deployed_nodes = None if history.is_absent else history.nodes
    trial.edit(may_refactor=False)
    trial.update(*trial.targets(dice))
    project.rename_stack("renamed")
    trial.update()

    trial.edit()
    trial.update()

    trial.edit(may_refactor=False)
    trial.prelude, trial.has_provider = [*trial.prelude, PROVIDERS], True
    trial.update()

    for history in trial.histories[:6]:
        trial.refuses(history)
    assert {"replace", "update", "create"} <= trial.seen.keys()


def _of(name, count):
    return [f"{name}-{number}" for number in range(count)]


# By kind: a raw resource with so many members or disks, and the path at which the cloud has them.
SIZED = {
    "group": (
        lambda name, n: raw(
            "gcp.compute.InstanceGroupManager",
            name,
            base_instance_name=name,
            versions=[{"instance_template": "t"}],
            target_size=n,
        ),
        "targetSize",
    ),
    "scaling": (
        lambda name, n: raw("aws.autoscaling.Group", name, min_size=0, max_size=9, desired_capacity=n),
        "desiredCapacity",
    ),
    "magnum": (
        lambda name, n: raw("openstack.containerinfra.NodeGroup", name, cluster_id="c", node_count=n),
        "nodeCount",
    ),
    "vsis": (lambda name, n: raw("ibm.IsInstanceGroup", name, instance_count=n), "instanceCount"),
    "gce": (lambda name, n: raw_gce(name, attached_disks=[{"source": disk} for disk in _of(name, n)]), "attachedDisks"),
    "vsi": (lambda name, n: raw("ibm.IsInstance", name, volumes=_of(name, n)), "volumes"),
}


def test_the_review_never_understates_a_scale_down_a_detachment_or_what_it_cannot_see(project):
    dice = random.Random(0)
    sized = {f"{kind}-{seed}": SIZED[kind] for kind in SIZED for seed in range(4)}
    hidden = {
        "wiped": {"image_id": "b"},
        "replaced": {"key_pair": "b"},
        "retained": {"image_id": "b"},
        "labelled": {"metadata": {"a": "b"}},
        "unchanged": {},
    }

    def program(is_edited):
        yield "import pulumi_aws as aws"
        yield from (declare(name, dice.randint(1, 4)) for name, (declare, _) in sized.items())
        yield raw_server("source", image_id="a", key_pair=str(is_edited))
        for name, edit in hidden.items():
            inputs = {"image_id": "a", "key_pair": "a"} | (edit if is_edited else {})
            yield f"def declare(_):\n    {raw_server(name, {'retain_on_delete': name == 'retained'}, **inputs)}"
            yield "made['source'].id.apply(declare)"

    def sizes():
        found = {name: project.live(name)[path] for name, (_, path) in sized.items()}
        return {name: len(size) if isinstance(size, list) else size for name, size in found.items()}

    def apply(report, status):
        start, said = len(project.journal()), {change["name"]: change for change in report["changes"]}
        project.run("onchange", "apply", "--yes", "--accept", report["accept"], status=status)
        done = {name: effect for (_, name), effect in Journal(project.journal()[start:]).effects().items()}
        the_review_never_understates(done, {name: one["effect"] for name, one in said.items() if not one["unseen"]})
        return said, done

    project.up(*program(False))
    before = sizes()
    project.write(*program(True))
    said, _ = apply(project.gated_review(status=1), status=1)
    assert "The rest was not in the review" in project.output
    assert {name for name, change in said.items() if change["unseen"]} == hidden.keys()
    shrunk = {name for name, size in sizes().items() if size < before[name]}
    assert {name for name, change in said.items() if change["outage"]} == shrunk
    assert {name.partition("-")[0] for name in shrunk} == SIZED.keys()

    _, done = apply(project.gated_review(status=1), status=0)
    assert done == {"wiped": "rebuild", "replaced": "replace", "retained": "rebuild", "labelled": "update"}
