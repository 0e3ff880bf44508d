"""Rules about what a replacement would collide with, or take with it."""

from collections.abc import Iterator

from ...catalog.model import ResourceType
from ...common import autonaming, paths
from ...common.paths import show
from ..findings import Finding, ignoring
from ..subject import Subject


def collides(it: Subject, facts: ResourceType) -> Iterator[Finding]:
    if it.deletes_first:
        return
    held = [show(path) for path, _ in it.find(facts.exclusive)]
    # A pool that was adopted or renamed has an old name now, and gets a fresh one when it is replaced.
    is_renamed = facts.kind == "pool" and (it.is_ours or it.options.ignores(paths.parse(facts.name_input)))
    if facts.is_member and facts.unique_name and it.has_fixed_name and not is_renamed:
        held.append(facts.name_input)
    if held:
        remedy = "Add delete_before_replace=True"
        if facts.kind == "pool":
            remedy = f"Remove {facts.name_input}, so that Pulumi gives each {facts.noun} a fresh one"
        problem = f"its replacement would be created first and fail, since the old one holds its {', '.join(held)}"
        yield Finding(
            f"{problem}. {remedy}.",
            rests_on_order=True,
            # The engine deletes an attachment ahead of a machine that deletes first.
            unless_machine_deletes_first=facts.kind == "link",
        )


def pool_deletes_first(it: Subject, facts: ResourceType) -> Iterator[Finding]:
    if facts.kind != "pool" or it.is_ours:
        return
    if it.is_order_forced:
        where = f'{autonaming.KEY}.providers.{facts.token.partition(":")[0]}.resources["{facts.token}"].mode'
        yield Finding(
            f"under this stack's {autonaming.KEY}, a replacement would delete all its nodes before it made new ones.",
            [f"Exempt the type: pulumi config set --path '{where}' default"],
        )
    elif it.has_fixed_name and it.deletes_first:
        ignored = ignoring(paths.parse(facts.name_input))
        yield Finding(
            "with a fixed name, a replacement would delete all its nodes before it made new ones.",
            [
                f"Remove {facts.name_input} and add {ignored}, delete_before_replace=False",
                f"The {facts.noun} then keeps its name until it is replaced.",
            ],
            rests_on_order=True,
        )


def volume_deleted(it: Subject, facts: ResourceType) -> Iterator[Finding]:
    certain = {path for path, _ in it.find(facts.deletes_data) if not it.is_unknown(path)}
    for path in facts.deleting_flags(it.inputs):
        # Where our component ignores a block, the pack sees what an import read, which has a source for any disk.
        if path in certain and not (it.is_ours and it.options.ignores(path[:1])):
            text = "replacing the machine would delete a volume that should outlive it."
            yield Finding(text, [f"Set {show(path)} to false."])
