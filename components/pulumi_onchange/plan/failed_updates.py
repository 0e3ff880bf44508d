"""Some providers store the values of an update that failed, as if the cloud had taken them.

A retry then sends nothing. And putting the old value back looks like a change, which for an image is a wipe.
"""

from collections.abc import Iterator
from dataclasses import replace

from ..common import paths
from ..common.words import Effect
from . import expected
from .inputs import plain_at
from .planner import Planned
from .prior.state import State, Stored


def in_doubt(machine: Planned) -> dict[paths.Path, Effect]:
    """The watched inputs whose change would disturb a machine that may not be as the state says."""
    watched = {watch.path for watch in machine.watches}
    changes = ((path, outcome.effect) for path, outcome in expected.changes(machine) if path in watched)
    return {path: effect for path, effect in changes if effect.rank > Effect.UPDATE.rank}


def there_already(machine: Planned, in_the_cloud: State) -> Iterator[str]:
    for path in in_doubt(machine):
        has = in_the_cloud.at(path)
        if has and machine.facts.same(path, has, plain_at(machine.child.inputs, path)):
            yield paths.show(path)


def dropped(planned: Planned, now: State) -> list[str]:
    """The inputs that seemed as declared before this update, and that the provider has since read otherwise."""
    before = planned.deployed
    if not before or now.values == before.state.values or now.at(("id",)) != before.state.at(("id",)):
        return []
    was_to_change = {path[0] for path, _ in expected.changes(planned)}
    differences = expected.changes(replace(planned, deployed=Stored(before.urn, lambda: now)))
    keys = (path[0] for path, outcome in differences if outcome.planned and path[0] not in was_to_change)
    return [paths.snake(str(key)) for key in dict.fromkeys(keys)]
