"""Serves the components to programs in any language."""

import asyncio
import inspect
import json
import re
import sys
from contextlib import suppress
from typing import Any

import pulumi
from pulumi.provider.experimental.analyzer import Analyzer, ComponentDefinition
from pulumi.provider.experimental.component import ComponentProvider

from . import BareMetalServer, __version__
from .component.base import Component, exported_components
from .ibm.agents import VsiAgents
from .ibm.interpreter import require_interpreter
from .ibm.vsi_set_args import VsiSettings
from .openstack.slurm_cluster_args import NodeSettings
from .plugin_server import listen
from .runtime.raw import mend_after_transforms

COMPONENTS = exported_components()
_own_docstring = Analyzer.get_docstring


def docstring(analyzer: Analyzer, owner: type, member: str) -> str | None:
    """The SDK's analyzer finds the members that a class inherits, but not their docs."""
    # A TypedDict forgets its bases, but has all of their keys.
    keys = owner.__annotations__.keys()
    bases = [base for base in (VsiSettings, VsiAgents, NodeSettings) if base.__annotations__.keys() <= keys]
    found = (_own_docstring(analyzer, holder, member) for holder in (owner, Component, *bases))
    return next(filter(None, found), None)


def as_written(value: Any) -> Any:
    """Undoes what the wire does to a value: it shuffles a map anew in each run, and makes every number a float."""
    if isinstance(value, dict):
        return {key: as_written(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [as_written(member) for member in value]
    if isinstance(value, pulumi.Output):
        return value.apply(as_written)
    if isinstance(value, pulumi.output.Unknown):
        return pulumi.Output.from_input(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


class Provider(ComponentProvider):
    def __init__(self) -> None:
        if len(inspect.signature(_own_docstring).parameters) == len(inspect.signature(docstring).parameters):
            Analyzer.get_docstring = docstring  # type: ignore[assignment]
        super().__init__(list(COMPONENTS), "onchange", None, __version__)
        self._is_mending = False
        schema = json.loads(self.schema or "")
        # Without it, the Go SDK names types for the objects in a plain list or map, and does not define them.
        schema["language"]["go"]["generateExtraInputTypes"] = True
        self.schema = json.dumps(schema)
        mappings = [known.inputs_mapping for known in self._component_defs.values()]
        mappings += [known.properties_mapping for known in self._type_defs.values()]
        self._spelling = {snake: camel for mapping in mappings for camel, snake in mapping.items()}

    def map_inputs(self, inputs: pulumi.Inputs, component_def: ComponentDefinition) -> pulumi.Inputs:
        """Leaves the checking to the component, which takes nested keys in either spelling.

        The SDK would drop a misspelt key, and read an object that is an Output as an empty one.
        """
        return {component_def.inputs_mapping.get(key, key): as_written(value) for key, value in inputs.items()}

    def construct(self, name: str, resource_type: str, inputs: Any, options: Any = None) -> Any:
        if resource_type.endswith(f":{BareMetalServer.__name__}"):
            require_interpreter(name)
        if not self._is_mending:
            self._is_mending = True
            mend_after_transforms()
        return super().construct(name, resource_type, inputs, options)

    def respelt(self, message: str) -> str:
        """Names arguments as the schema does. A word in quotes is the user's own."""
        return re.sub(r"'[^'\s]*'|\w+", lambda word: self._spelling.get(word[0], word[0]), message)


def serve() -> None:
    provider = Provider()
    with suppress(KeyboardInterrupt):
        asyncio.run(listen(provider, sys.argv[-1], provider.respelt))
