"""What sets one cloud apart. A module in `clouds`, named for the Pulumi package, declares it as `PROVIDER`."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cache

from . import clouds
from .behaviour import Behaviour
from .store import State, Store

Lookup = Callable[[State, Store], State]
IsAsked = Callable[[str, str], bool]
"""Whether a fault was asked for on a resource name."""
Service = Callable[[Store, IsAsked], AbstractContextManager[Mapping[str, str]]]
"""Serves an API on loopback, and gives the variables that point a client at it."""


@dataclass(frozen=True)
class GeneratedSdk:
    """For a package with no published SDK: the sandbox generates one from the catalog."""

    version: str = "1.0.0"
    settings: Sequence[str] = ()
    """The inputs of its provider."""


@dataclass(frozen=True)
class ProviderModel:
    credentials: tuple[str, ...] = ()
    """The prefixes of the variables that are kept from the command."""
    environment: Mapping[str, str] = field(default_factory=dict)
    behaviours: Mapping[str, Behaviour] = field(default_factory=dict)
    """By type token."""
    ordinary: Behaviour = field(default_factory=Behaviour)
    """For every other type."""
    lookups: Mapping[str, Lookup] = field(default_factory=dict)
    """By function token."""
    provider_replaced_by: Sequence[str] = ()
    """The provider's settings whose change replaces everything that it manages."""
    generated_sdk: GeneratedSdk | None = None
    service: Service | None = None
    faults: Sequence[str] = ()
    """The faults that its service can be asked for."""


@cache
def by_package() -> Mapping[str, ProviderModel]:
    names = sorted(module.name for module in pkgutil.iter_modules(clouds.__path__))
    return {name: importlib.import_module(f"{clouds.__name__}.{name}").PROVIDER for name in names}


def package_of(token: str) -> str:
    return token.removeprefix("pulumi:providers:").partition(":")[0]


def of(token: str) -> ProviderModel:
    """The model of the provider that has this type, function or provider."""
    return by_package().get(package_of(token)) or ProviderModel()
