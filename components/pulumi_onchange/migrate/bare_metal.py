"""IBM classic bare metal servers, as BareMetalServers."""

from functools import partial

from ..common import paths
from ..common.paths import Path
from ..common.words import Intent
from ..component.shapes import members_of
from ..ibm.bare_metal import SERVER
from ..ibm.bare_metal_args import BareMetalServerArgs
from ..plan.lazy import present
from . import drafts
from .drafts import ComponentDraft, Selection
from .source_state import Found, SourceState, Unfit

_RELOADS = "A change of OS is deferred. To have it reload the server, set `on_change.os` to in_place."


def take(selection: Selection) -> None:
    for draft in selection.each(selection.source_state.managed(SERVER), partial(_server, selection.source_state)):
        selection.add(draft)


def _server(source_state: SourceState, found: Found) -> ComponentDraft:
    if not found.get("osReferenceCode"):
        raise Unfit("the state does not say which OS it runs")

    def is_wanted(path: Path, value: object) -> bool:
        return paths.snake(str(path[0])) in members_of(BareMetalServerArgs) and bool(
            value or path == ("hourlyBilling",)
        )

    text = drafts.user_data(found.get("userMetadata"))
    args = drafts.inputs(found, source_state.catalog[SERVER], is_wanted)
    args |= present(user_metadata=text, user_data_exact=bool(text) or None)
    args |= {"on_change": {"os": Intent.IGNORE.value}, "existing": found.id}
    return ComponentDraft("BareMetalServer", found.text("hostname"), args, [found], [_RELOADS])
