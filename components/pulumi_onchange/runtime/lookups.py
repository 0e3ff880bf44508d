"""Asks the cloud for a resource, through a function of its provider."""

import asyncio
import json
from collections.abc import Mapping
from importlib import import_module
from typing import Any
from weakref import WeakKeyDictionary

import pulumi

from ..catalog import Catalog
from ..catalog.model import Finder, ResourceType
from ..common import paths, requests
from ..plan.lazy import present
from ..plan.prior.state import State
from . import engine, sdks
from .values import quietly

UNKNOWN = State({"id": paths.UNKNOWN})
_asked: WeakKeyDictionary[engine.Engine, dict[object, asyncio.Future[dict[str, Any]]]] = WeakKeyDictionary()


class LookupFailed(Exception):
    """The provider's own words for why it could not tell."""


async def find(component: pulumi.Resource, facts: ResourceType, wanted: Mapping[str, object]) -> State | None:
    """By its name. None where there is none, and UNKNOWN where a preview cannot ask."""
    assert facts.lookup
    if paths.holds_unknown(dict(wanted)):
        return UNKNOWN
    found = await _invoke(component, facts, facts.lookup, wanted)
    return None if found is None else State(found) if found.get("id") else UNKNOWN


async def ask(
    component: pulumi.Resource, facts: ResourceType, finder: Finder, values: Mapping[str, object]
) -> State | None:
    """For the resource that has these inputs or outputs. None where there is none."""
    given = {name: paths.get(values, paths.parse(path)) for name, path in finder.arguments.items()}
    if finder.arguments and not any(given.values()):
        raise LookupFailed(f"Nothing is known by which to find the {facts.noun}.")
    found = await _invoke(component, facts, finder, present(**given))
    if found and finder.holding:
        path, wanted = (finder.holding,), values.get(finder.holding)
        found = found if any(facts.same(path, one, wanted) for one in found.get(finder.among) or ()) else None
    elif found and finder.among:
        name = values.get(facts.name_input)
        found = next((one for one in found.get(finder.among) or () if one.get("name") == name), None)
    return State(found) if found and (finder.among or found.get("id")) else None


async def report_lost(component: pulumi.Resource, catalog: Catalog) -> None:
    """Tells `onchange apply` the ids of the children that it asks for. Only a program can use their provider."""
    for urn, asked in (requests.received(requests.FIND) or {}).items():
        if asked["parent"] != await component.urn.future():
            continue
        facts, inputs = catalog[asked["type"]], asked["inputs"]
        assert facts.find_lost
        answer: dict[str, str] = {"urn": urn}
        try:
            found = await ask(component, facts, facts.find_lost, inputs) if facts.find_lost.function else State({})
            answer["id"] = facts.find_lost.id.format_map({**found.values, **inputs}) if found else ""
        except KeyError:
            answer["id"] = ""
        except LookupFailed as error:
            answer["error"] = str(error)
        pulumi.log.info(requests.FOUND + json.dumps(answer))


async def _invoke(
    component: pulumi.Resource, facts: ResourceType, finder: Finder, arguments: Mapping[str, object]
) -> dict[str, Any] | None:
    try:
        return await invoke(component, facts, finder.function, arguments)
    except LookupFailed as error:
        # Where names are unique the cloud itself refuses a twin, so a look-up that is not allowed costs nothing.
        if finder.not_found in str(error):
            return None
        raise


async def once(
    component: pulumi.Resource, facts: ResourceType, function: str, arguments: Mapping[str, object]
) -> dict[str, Any]:
    """All the components that have the same provider share the answer."""
    asked = _asked.setdefault(engine.current(), {})
    key = component.get_provider(facts.token), function, json.dumps(arguments, sort_keys=True)
    if key not in asked:
        asked[key] = quietly(invoke(component, facts, function, arguments))
    return await asked[key]


async def invoke(
    component: pulumi.Resource, facts: ResourceType, function: str, arguments: Mapping[str, object]
) -> dict[str, Any]:
    """The SDK's own functions either block the program or fail it, and most look-ups are expected to find nothing."""
    utilities = import_module("._utilities", sdks.module_of(facts).__name__)
    opts = pulumi.InvokeOptions.merge(utilities.get_invoke_opts_defaults(), pulumi.InvokeOptions(parent=component))
    package = utilities.get_package() if hasattr(utilities, "get_package") else None
    try:
        found = await pulumi.runtime.invoke_async(function, dict(arguments), opts, package_ref=package)
    except Exception as error:  # The SDK raises nothing more specific.
        raise LookupFailed(" ".join(str(error).split())) from None
    return dict(found or {})
