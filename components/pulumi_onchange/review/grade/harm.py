"""What the default gate stops: a change that can take a machine out of service, or lose data."""

from ...catalog import Catalog
from ...common import urns
from ...common.words import Effect
from .changes import Change

_DISTURBING = (Effect.RESTART, Effect.ROLL, Effect.REBUILD)
# These providers only compute values, such as a password. Whatever uses a new value has a change of its own.
_WITHOUT_A_CLOUD = ("random:", "tls:", "time:", "cloudinit:", "null:")


def can_harm(change: Change, catalog: Catalog) -> bool:
    if change.outage or change.loses_data or change.effect in _DISTURBING:
        return True
    if change.effect.rank < Effect.UNCLASSIFIED.rank or _only_leaves_the_stack(change):
        return False
    if catalog.serves_a_machine(change.type):
        return True
    # Where an edit can take a part away, a deletion or a replacement takes the whole.
    if any(case.outage or case.loses_data for case in catalog.cases(change.type)):
        return True
    # A type that the catalog does not even list may be a machine or a database.
    return catalog.holds(change.type) != "neither" and not change.type.startswith(_WITHOUT_A_CLOUD)


def _only_leaves_the_stack(change: Change) -> bool:
    """Retaining does not make a replacement harmless, since an empty successor takes the old one's place.

    Nor does it for a member of one of our components, which is drained and dropped from the inventory.
    """
    is_member = urns.is_component(urns.parse(change.urn).parent_type) and change.is_machine
    return change.effect is Effect.DELETE and change.retained and not is_member
