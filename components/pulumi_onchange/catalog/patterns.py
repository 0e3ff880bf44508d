"""The patterns with which a gate names resource types."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from fnmatch import fnmatchcase
from importlib import import_module

from ..common import urns
from .table import Catalog, builtin

_WORD = re.compile(r"[\w-]+")
# Packages that the catalog lacks, whose names look like slips or are common enough to check for one.
_OTHER_PACKAGES = ("awsx", "aws-native", "google-native", "azure", "azure-native", "azuread", "kubernetes", "eks")
_NICKNAMES = {"google": "gcp", "gce": "gcp", "k8s": "kubernetes", "ibmcloud": "ibm"}


def matches(pattern: str, token: str) -> bool:
    """A type is named by its token, or as Pulumi prints it: `aws:rds/instance:Instance` or `aws:rds:Instance`."""
    package_and_module, _, name = token.rpartition(":")
    printed = f"{package_and_module.partition('/')[0]}:{name}"
    return any(fnmatchcase(text.lower(), pattern.lower()) for text in (token, printed))


def advice_if_mistaken(pattern: str, catalog: Catalog) -> str | None:
    """A pattern that fits no known type may be for another provider, unless it is nearly one that does fit."""
    tokens = [*catalog.known_types(), *_our_components()]
    if any(matches(pattern, token) for token in tokens):
        return None
    package, colon, rest = pattern.partition(":")
    if package.lower() in _OTHER_PACKAGES:
        return None
    meant = _corrected(package, {*_packages(tokens), *_OTHER_PACKAGES})
    if meant in _OTHER_PACKAGES:
        return f"Did you mean {meant}{colon}{rest}?"
    words = {word for token in tokens for word in _WORD.findall(token)}
    guess = f"{meant}:{_corrected(rest, words)}" if colon else _corrected(meant, words)
    if any(matches(guess, token) for token in tokens):
        return f"Did you mean {guess}?"
    # A team's catalog may have only a few types of its provider, and we have only one of Pulumi's dynamic ones.
    covered = _packages([*builtin().known_types(), *_our_components()]) - {"pulumi-python"}
    return f"Check it against the types of {meant}." if meant.lower() in covered else None


def _packages(tokens: Iterable[str]) -> set[str]:
    return {token.partition(":")[0].lower() for token in tokens}


def _our_components() -> Iterable[str]:
    """Each is a class that is exported along with its arguments."""
    exported = import_module("..", __package__).__all__
    return (urns.COMPONENT_PREFIX + name for name in exported if f"{name}Args" in exported)


def _corrected(text: str, words: Collection[str]) -> str:
    spelling = {word.lower(): word for word in sorted(words)}

    def nearest(found: re.Match[str]) -> str:
        word = found[0].lower()
        if word in spelling:
            return found[0]
        if _NICKNAMES.get(word) in spelling:
            return _NICKNAMES[word]
        # Swapped letters in a name as short as gcp are too large a share of it for difflib.
        swapped = (known for known in spelling if sorted(known) == sorted(word))
        close = [*swapped, *get_close_matches(word, spelling, n=1, cutoff=0.8)]
        return spelling[close[0]] if close else found[0]

    return _WORD.sub(nearest, text)
