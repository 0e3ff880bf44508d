"""Offers an estate to each reader in turn, and keeps the components that would pass their own checks."""

from collections.abc import Callable

import pulumi_onchange

from ..catalog import paths
from ..catalog.paths import Path
from ..core.arguments import ArgumentError, Rules
from ..plan.later import Later, mapped
from ..steps import SECRET
from . import appliance, bare_metal, google, pieces, servers, vsis
from .estate import Estate
from .pieces import Harvest, Piece, Secret, Text

_READERS: tuple[Callable[[Harvest], None], ...] = (
    appliance.take,
    servers.take,
    google.take,
    vsis.take,
    bare_metal.take,
)


def gather(estate: Estate, project: str) -> Harvest:
    harvest = Harvest(estate, project)
    for take in _READERS:
        before = len(harvest.pieces)
        take(harvest)
        harvest.pieces[before:] = [piece for piece in harvest.pieces[before:] if _passes(harvest, piece)]
    return harvest


def _passes(harvest: Harvest, piece: Piece) -> bool:
    piece.args = dict(mapped(_without_secrets, piece.args))  # type: ignore[call-overload]
    if reason := _objection(harvest.estate, piece):
        harvest.taken.difference_update(piece.taken)
        harvest.reasons |= dict.fromkeys(piece.taken, reason)
        return False
    if provider := piece.taken[0].provider:
        piece.notes.append(f"It was made through the provider configuration {provider!r}. Give it the same in `opts`.")
    return True


def _objection(estate: Estate, piece: Piece) -> str | None:
    # A reader puts some names and ids together from several values.
    for path, leaf in paths.leaves(piece.args):
        if any(isinstance(text, str) and estate.holds_secret(text) for text in (*path, leaf)):
            return f"a name or an id in its {path[0]} holds a secret, and the program would need it in clear"
    blueprint = getattr(pulumi_onchange, piece.kind)._blueprint
    try:
        Rules(piece.kind, blueprint.shape, blueprint.checks).spec(mapped(_for_the_check, piece.args))
    except ArgumentError as error:
        argument, reason = error.problems[0]
        return f"{piece.kind} would refuse it: {argument}: {reason.rstrip('.')}"
    return None


def _without_secrets(_: Path, leaf: object) -> object:
    return pieces.secret(leaf) if isinstance(leaf, str) and leaf == SECRET else leaf


def _for_the_check(_: Path, leaf: object) -> object:
    if isinstance(leaf, Secret):
        return Later()
    return leaf.content if isinstance(leaf, Text) else leaf
