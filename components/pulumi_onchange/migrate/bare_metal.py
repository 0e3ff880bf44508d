"""IBM classic bare metal servers, as BareMetalServers."""

from functools import partial

from ..catalog import paths
from ..catalog.paths import Path
from ..catalog.words import Intent
from ..core.shapes import members_of
from ..ibm.bare_metal import SERVER
from ..ibm.bare_metal_args import BareMetalServerArgs
from ..plan.later import present
from . import pieces
from .estate import Estate, Found, Unfit
from .pieces import Harvest, Piece

_RELOADS = "The provider never reloads an OS, so a new one is only pending. Set `os` to in_place to have it reloaded."


def take(harvest: Harvest) -> None:
    for piece in harvest.each(harvest.estate.managed(SERVER), partial(_server, harvest.estate)):
        harvest.add(piece)


def _server(estate: Estate, found: Found) -> Piece:
    if not found.get("osReferenceCode"):
        raise Unfit("the state does not say which OS it runs")

    def is_wanted(path: Path, value: object) -> bool:
        return paths.snake(str(path[0])) in members_of(BareMetalServerArgs) and bool(
            value or path == ("hourlyBilling",)
        )

    text = pieces.user_data(found.get("userMetadata"))
    args = pieces.inputs(found, estate.catalog[SERVER], is_wanted)
    args |= present(user_metadata=text, user_data_exact=bool(text) or None)
    args |= {"on_change": {"os": Intent.IGNORE.value}, "existing": found.id}
    return Piece("BareMetalServer", found.text("hostname"), args, [found], [_RELOADS])
