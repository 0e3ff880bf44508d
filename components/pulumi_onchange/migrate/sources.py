"""Tells a Terraform state from a Pulumi export, and reads either."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..catalog import Catalog
from ..catalog.intents import Options
from ..common import paths, urns
from ..common.documents import is_too_deep
from ..pulumi_io import ReadError, State, export, files
from . import terraform
from .secrets import Masked, Secrets
from .source_state import Found, SourceState

_MAX_DEPTH = 150
"""A Kubernetes manifest in a state can be deeper than any file that is written by hand."""
_WANTED = "Get one with `tofu state pull`, `terraform state pull` or `pulumi stack export`."


def read(source: Path, catalog: Catalog) -> SourceState:
    with files.reading(name := files.name_of(source), "a state's"):
        documents = files.documents_in(source, _WANTED, _masked)
        if is_too_deep(documents, _MAX_DEPTH):
            raise ReadError(f"{name} is nested too deeply.")
        is_terraform = len(documents) == 1 and terraform.matches(documents[0])
        if is_terraform:
            found = list(terraform.read(name, documents[0], catalog))
            values = [*(one.values for one in found), terraform.sensitive_outputs(documents[0])]
        elif len(documents) == 1 and export.matches(documents[0]):
            state = export.read(documents[0])
            found = list(_of_a_stack(state))
            values = [side for resource in state.resources for side in (resource.inputs, resource.outputs)]
        else:
            raise ReadError(f"{name} is {'not a state' if documents else 'empty'}. {_WANTED}")
        secrets = Secrets(values)
        return SourceState(catalog, map(secrets.hidden_in, found), is_terraform, secrets.are_in)


def _masked(secret: Mapping[str, Any]) -> Masked:
    """An export with `--show-secrets` has each value as JSON text."""
    return Masked(json.loads(secret["plaintext"]) if "plaintext" in secret else secret.get("value"))


def _marked_as(output: object, given: object) -> Any:
    """What went in as a secret is one, also where the provider has returned it with no mark."""
    if isinstance(given, Masked):
        return given
    if isinstance(output, dict):
        return {key: _marked_as(member, paths.children(given).get(key)) for key, member in output.items()}
    if isinstance(output, list):
        return [_marked_as(member, paths.children(given).get(index)) for index, member in enumerate(output)]
    return output


def _of_a_stack(state: State) -> Iterator[Found]:
    for resource in state.resources:
        if not resource.custom or resource.type.startswith("pulumi:providers:"):
            continue
        flaws = {
            "a pulumi-onchange component already manages it": urns.is_component(urns.parse(resource.urn).parent_type),
            "its replacement is unfinished": resource.condemned or resource.pending_replacement,
            "its last operation failed": resource.init_errors,
        }
        provider = resource.provider.rpartition("::")[0].rpartition("::")[2]
        # The provider keeps only a digest of some inputs.
        texts = {key: value for key, value in resource.inputs.items() if key in ("userData", "userMetadata")}
        outputs = _marked_as(resource.outputs, resource.inputs)
        yield Found(
            resource.urn,
            resource.type,
            {**resource.without_bookkeeping().inputs, **outputs, **texts, "id": resource.id},
            re.sub(r"[-_]?\d+$", "", resource.name) or resource.name,
            provider="" if provider.startswith("default") else provider,
            is_managed=not resource.external,
            flaw=next((flaw for flaw, applies in flaws.items() if applies), ""),
            options=Options.read(resource.ignore_changes) | Options(replace=tuple(resource.replace_on_changes)),
        )
