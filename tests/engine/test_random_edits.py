"""A seeded, stateful property test. Many fleets share a stack, so one update tries many edits."""

import random
from dataclasses import dataclass, field

from tests.samples import FLEETS, component, machine, members

SEED, UPDATES, FLEETS_OF_EACH_KIND = 20261225, 5, 6
SHAPE = ("in_place", "replace", "ignore")
# For each aspect: its argument and its intents.
ASPECTS = {
    "ComputeGroup": {
        "image": ("image_id", SHAPE),
        "user_data": ("user_data", SHAPE[1:]),
        "flavor": ("flavor", SHAPE),
    },
    "VsiSet": {"image": ("image_id", SHAPE[1:]), "user_data": ("user_data", SHAPE[1:]), "profile": ("profile", SHAPE)},
    "GceInstanceSet": {
        "image": ("image", SHAPE[1:]),
        "startup_script": ("startup_script", SHAPE),
        "machine_type": ("machine_type", SHAPE),
    },
}


@dataclass
class Model:
    kind: str
    name: str
    intents: dict
    nodes: list = field(default_factory=lambda: ["n0", "n1"])
    versions: dict = field(default_factory=dict)
    deferred: set = field(default_factory=set)
    max_unavailable: int | None = None

    def edit(self, dice):
        """Makes a few edits, and says whether they may touch a machine that stays."""
        for _ in range(dice.randint(1, 3)):
            aspect, edit = dice.choice(list(self.intents)), dice.choice(["member", "order", "aspect", "intent"])
            if edit == "member":
                node = f"n{dice.randrange(4)}"
                self.nodes = (
                    [n for n in self.nodes if n != node] or [node] if node in self.nodes else [*self.nodes, node]
                )
            elif edit == "order":
                self.nodes = dice.sample(self.nodes, len(self.nodes))
                self.max_unavailable = dice.choice([None, 1, 2])
            elif edit == "aspect":
                self.versions[aspect] = self.versions.get(aspect, 0) + 1
                self.deferred.add(aspect)
            else:
                self.intents[aspect] = dice.choice(ASPECTS[self.kind][aspect][1])
        released = {aspect for aspect in self.deferred if self.intents[aspect] != "ignore"}
        self.deferred -= released
        return bool(released)

    def line(self):
        values = {arg: f"v{self.versions.get(aspect, 0)}" for aspect, (arg, _) in ASPECTS[self.kind].items()}
        rolling = {"on_change": self.intents, "max_unavailable": self.max_unavailable}
        return component(self.kind, self.name, **members(self.kind, self.nodes), **values, **rolling)


def test_random_edits_lose_no_data_touch_no_ignored_machine_and_settle(project):
    dice = random.Random(SEED)
    models = [
        Model(kind, f"{kind[0].lower()}{index}", {a: dice.choice(intents) for a, (_, intents) in ASPECTS[kind].items()})
        for kind in FLEETS
        for index in range(FLEETS_OF_EACH_KIND)
    ]
    project.up(*(model.line() for model in models))
    replaced = spared = 0
    for _ in range(UPDATES):
        before = {model.name: set(model.nodes) for model in models}
        may_touch = {model.name: model.edit(dice) for model in models}
        journal = project.deploy(*(model.line() for model in models))
        pending = project.outputs()["pending"]
        for model in models:
            assert {aspect for held in pending[model.name].values() for aspect in held} <= model.deferred
            for node in before[model.name] & set(model.nodes):
                name = machine(model.kind, model.name, node)
                touched = {entry["type"].rpartition(":")[2] for entry in journal if entry["name"].startswith(name)}
                assert touched <= ({"Instance", "IsInstance", "VolumeAttach"} if may_touch[model.name] else set())
                replaced += journal.of(name) == ["delete", "create"]
                spared += bool(model.deferred and not touched)
    assert min(replaced, spared) > 10
