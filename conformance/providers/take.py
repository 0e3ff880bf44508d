"""Takes facts from a real provider into the catalog: `python -m conformance.providers.take CLOUD [TYPE...]`.

It adds each input of the installed SDK, and corrects each field and block that the provider's plans contradict.
A plan cannot tell a plain update from one that restarts, rolls or wipes, so it names what to read in the source.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pulumi_onchange.catalog import Catalog
from pulumi_onchange.catalog.table import data_files
from pulumi_onchange.common import paths
from pulumi_onchange.common.paths import Path
from pulumi_onchange.common.words import Effect, worst

from . import aws, google, layout, openstack, sdk
from .catalogued import spelling
from .plugin import running
from .probe import Edit, Evidence, Plan, Trials, probe
from .survey import Survey, is_witness

Entry = dict[str, Any]

_CLOUDS = {"aws": aws, "google": google, "openstack": openstack}
_UNKNOWN = {"effect": "unclassified", "how": "unknown"}
_MEASURED_KEYS = ("effect", "how", "dropped", "sticky")


def take(token: str, entry: Entry, evidence: Evidence, inputs: list[Path]) -> Iterator[str]:
    """Brings a type's entry up to date, and yields what is left to do."""
    outputs = set(map(spelling, evidence.schema.outputs()))
    fields = entry.setdefault("fields", {})
    for path in inputs:
        name = paths.show(path)
        if name in fields or name in entry.get("outputs", []):
            continue
        if any(spelling(path[:length]) in outputs for length in range(1, len(path) + 1)):
            entry.setdefault("outputs", []).append(name)
        elif not entry.get("partial"):
            fields[name] = dict(_UNKNOWN)
    yield from _correct_fields(entry, _survey(token, entry, evidence))
    _correct_blocks(entry, _survey(token, entry, evidence))
    survey = _survey(token, entry, evidence)
    for name, edits in survey.disagreements().items():
        yield f"{name} needs a case: " + ", ".join(f"{edit} plans {plan}" for edit, plan in edits.items())
    if not survey.facts.partial:
        yield from (f"Terraform's {path} matches no input: give one its `terraform`." for path in survey.uncatalogued)


def _survey(token: str, entry: Entry, evidence: Evidence) -> Survey:
    return Survey(Catalog().merged("The catalog", {"types": {token: entry}})[token], evidence)


def _correct_fields(entry: Entry, survey: Survey) -> Iterator[str]:
    for terraform, attribute in survey.evidence.schema.inputs():
        path = survey.names.field(terraform)
        if not path or not is_witness(trials := survey.witnessed[path]):
            continue
        old = entry["fields"][paths.show(path)]
        if old["how"] == "unknown" or survey.surprises(path):
            kept = {key: value for key, value in old.items() if key not in _MEASURED_KEYS}
            new = _measured(trials) | ({"opaque": True} if attribute.sensitive else {}) | kept
            if new["effect"] == Effect.UPDATE and _refines_an_update(old):
                new |= {key: old[key] for key in ("effect", "how", "dropped") if key in old}
            entry["fields"][paths.show(path)] = new
            if new["effect"] == Effect.UPDATE and survey.facts.holds != "neither":
                yield f"{survey.names.label(path)} plans an update: read what that does."


def _refines_an_update(field: Entry) -> bool:
    return field["effect"] not in (Effect.REPLACE, Effect.UNCLASSIFIED) and field.get("dropped") != "suppressed"


def _measured(trials: Trials) -> Entry:
    change = trials[Edit.CHANGE].plan
    if change is Plan.NO_DIFF:
        return {"effect": "none", "how": "measured", "dropped": "suppressed"}
    is_sticky = Edit.UNSET in trials and trials[Edit.UNSET].plan is Plan.NO_DIFF
    return {"effect": change.value, "how": "measured"} | ({"sticky": True} if is_sticky else {})


def _correct_blocks(entry: Entry, survey: Survey) -> None:
    """A block gets an entry only where its fields do not already say what it does."""
    for path, trials in survey.blocks.items():
        if wrong := survey.surprises(path):
            in_place = [
                field.effect for field in survey.facts.fields_at(path) if field.effect.rank < Effect.UNCLASSIFIED.rank
            ]
            effects = {Plan.REPLACE: Effect.REPLACE, Plan.UPDATE: worst([Effect.UPDATE, *in_place])}
            block = entry.setdefault("blocks", {}).setdefault(paths.show(path), {})
            for edit, trial in trials.items():
                # A block with no `remove` is one whose removal gives no diff.
                if edit in wrong or (edit is Edit.REMOVE and edit not in block):
                    block[edit.value] = effects.get(trial.plan)


def main(cloud_name: str, *kinds: str) -> None:
    cloud = _CLOUDS[cloud_name]
    samples = {kind: replace(cloud.SAMPLES[kind], copies=()) for kind in kinds or cloud.SAMPLES}
    with running(cloud.PROVIDER) as plugin:
        evidence = probe(plugin, samples, wanted=lambda kind, path: True)
    for file in data_files():
        document = json.loads(file.read_bytes())
        for token, entry in document.get("types", {}).items():
            if entry.get("terraform") in evidence:
                for remark in take(token, entry, evidence[entry["terraform"]], sdk.inputs(token)):
                    print(remark)
        if document != json.loads(file.read_bytes()):
            file.write_text(layout.text(document))
            print(f"Wrote {file.name}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
