"""Turns a landing zone's config into VsiSet arguments, giving each entry its user data by VPC name."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NotRequired, TypedDict, cast

import pulumi
from pulumi import Input

from ..common import documents, paths, yaml_text
from ..common.problems import Problem, check_keys, check_names, listed, suggest
from ..component import user_data
from ..component.arguments import Rules
from ..component.shapes import members_of
from ..runtime import values
from ..runtime.errors import ArgumentError
from . import module_words, vsi_set_args
from .vsi_set_args import VsiSetArgs, VsiSettings, VsiSubnet

_SUBJECT = "The landing zone"
MAX_OVERRIDE_BYTES = 1_000_000
_NO_VSI = "That would delete every VSI. If you mean it, write `vsi: []` in the override."
_EMPTY = "is empty, so the VSIs that it had would be deleted. Restore its text, or leave the argument out."


class LandingZoneVpc(TypedDict):
    name: str
    """What entries and the user data map call it."""
    id: Input[str]
    """The VPC's id."""
    subnets: list[VsiSubnet]
    """Its subnets."""


class LandingZoneVsi(VsiSettings):
    name: str
    """The set's name."""
    vpc_name: str
    """Its VPC."""
    subnet_names: NotRequired[list[str]]
    """Exact names. Default: all the subnets of the VPC."""


class VpcUserData(TypedDict):
    user_data: Input[str]
    """Cloud-config, a script or a MIME message."""


class LandingZoneArgs(TypedDict):
    prefix: str
    """The start of every cloud name."""
    vpcs: list[LandingZoneVpc]
    """VPCs that exist."""
    vsi: list[LandingZoneVsi]
    """One VsiSet each. An entry's own `user_data` wins over the map's, even if it is null."""
    user_data: NotRequired[dict[str, VpcUserData]]
    """By VPC name. Plain text may stand for `{user_data: text}`."""
    override: NotRequired[Any]
    """A mapping, or YAML or JSON text. Each of its top-level keys replaces ours whole."""
    ids: NotRequired[dict[str, Input[str]]]
    """For entries in the words of IBM's module: the id or CRN for each name that they use."""


def landing_zone_sets(args: LandingZoneArgs) -> dict[str, VsiSetArgs]:
    """The arguments of each entry's VsiSet, by name. The override is applied before anything is checked."""
    merged: Any = _in_our_words(args) if isinstance(args, Mapping) else args
    if isinstance(merged, dict) and isinstance(by_vpc := merged.get("user_data"), Mapping):
        merged["user_data"] = {k: v if isinstance(v, Mapping) else {"user_data": v} for k, v in by_vpc.items()}
    zone = Rules(_SUBJECT, LandingZoneArgs, [_check_user_data, _check_reach, _check_entries]).spec(merged)
    return {entry["name"]: values.unmarked(_set(zone, entry)) for entry in zone["vsi"]}


def _in_our_words(args: LandingZoneArgs) -> dict[str, Any]:
    if too_deep := [
        Problem(key, f"cannot be read: {documents.TOO_DEEP}.")
        for key in args
        if documents.is_too_deep(paths.children(args)[key])
    ]:
        raise ArgumentError(_SUBJECT, too_deep)
    override = _override(args.get("override"))
    if others := module_words.not_ours(override, members_of(LandingZoneArgs)):
        skipped = listed(sorted(map(str, others)))
        pulumi.log.info(f"The landing zone makes only VSIs, and skips these parts of its override: {skipped}.")
    override = {key: value for key, value in override.items() if key not in others}
    merged = {**args, **override}
    problems = list(_misspelt("override", override, LandingZoneArgs))
    if args.get("override") is not None and "vsi" not in override and merged.get("vsi") == []:
        problems.append(Problem("override", f"has no `vsi`, and nor has the landing zone. {_NO_VSI}"))
    translation = module_words.Translation(paths.children(merged.get("ids")))
    if isinstance(entries := merged.get("vsi"), list):
        for index, entry in enumerate(entries):
            problems += _misspelt(f"vsi[{index}]", paths.children(entry), LandingZoneVsi, module_words.OUR_WORDS)
        merged["vsi"] = [translation.entry(f"vsi[{index}]", entry) for index, entry in enumerate(entries)]
    if problems := [*problems, *translation.problems()]:
        raise ArgumentError(_SUBJECT, problems)
    return merged


def _misspelt(where: str, given: Mapping[str, object], shape: type, theirs: Iterable[str] = ()) -> Iterator[Problem]:
    valid = [*members_of(shape), *theirs]
    for key in given:
        if paths.snake(str(key)) not in valid:
            yield Problem(f"{where}.{key}", f"is not a known key. {suggest(key, valid)}")


def _override(document: Any) -> Mapping[str, Any]:
    try:
        if isinstance(document, str) and (document := _parse(document.removeprefix("\ufeff"))) is None:
            raise ArgumentError(_SUBJECT, [Problem("override", _EMPTY)])
    except ValueError as error:
        raise ArgumentError(_SUBJECT, [Problem("override", f"is not valid YAML or JSON: {error}.")]) from None
    if document is not None and (not isinstance(document, Mapping) or "override" in document):
        raise ArgumentError(_SUBJECT, [Problem("override", "must be a mapping of prefix, vpcs, vsi or user_data.")])
    for path, text in paths.leaves(document):
        if isinstance(text, str) and re.search(r"[\ud800-\udfff]", text):
            reason = "has a \\u escape for half a character. Write the character itself."
            raise ArgumentError(_SUBJECT, [Problem(f"override.{paths.show(path)}", reason)])
    return document or {}


def _parse(text: str) -> Any:
    if len(text.encode()) > MAX_OVERRIDE_BYTES:
        raise yaml_text.YamlError(f"it is over {MAX_OVERRIDE_BYTES:,} bytes")
    with suppress(json.JSONDecodeError):
        # YAML refuses JSON's tabs and splits its surrogate pairs, so JSON is read by its own parser.
        return documents.parse_json(text)
    return yaml_text.load(text)


def _set(zone: LandingZoneArgs, entry: LandingZoneVsi) -> VsiSetArgs:
    vpc = next(vpc for vpc in zone["vpcs"] if vpc["name"] == entry["vpc_name"])
    names = entry.get("subnet_names")
    place = {
        "prefix": f"{zone['prefix']}-{entry['name']}",
        "vpc_id": vpc["id"],
        "subnets": [subnet for subnet in vpc["subnets"] if names is None or subnet["name"] in names],
    }
    own = {key: value for key, value in entry.items() if key not in ("name", "vpc_name", "subnet_names")}
    return cast(VsiSetArgs, {**place, **zone.get("user_data", {}).get(vpc["name"], {}), **own})


def _check_user_data(zone: LandingZoneArgs) -> Iterator[Problem]:
    for vpc, given in zone.get("user_data", {}).items():
        yield from user_data.problems(f"user_data.{vpc}", vsi_set_args.render_user_data, given["user_data"], False)
    names = [vpc["name"] for vpc in zone["vpcs"]]
    for key in [key for key in zone.get("user_data", {}) if key not in names]:
        yield Problem(f"user_data.{key}", f"names no VPC. The VPCs are: {', '.join(names)}.")


def _check_reach(zone: LandingZoneArgs) -> Iterator[Problem]:
    reached = {entry["vpc_name"] for entry in zone["vsi"] if "user_data" not in entry}
    for name in (vpc["name"] for vpc in zone["vpcs"] if vpc["name"] not in reached):
        if zone.get("user_data", {}).get(name, {"user_data": ""})["user_data"] != "":
            reason = "reaches no VSI: that VPC has no `vsi` entry, or each entry has user_data already. Remove it."
            yield Problem(f"user_data.{name}", reason)


def _check_entries(zone: LandingZoneArgs) -> Iterator[Problem]:
    vpcs = {vpc["name"]: vpc for vpc in zone["vpcs"]}
    yield from check_names("vpcs", (vpc["name"] for vpc in zone["vpcs"]), ".+", "some text")
    yield from check_names("vsi", (entry["name"] for entry in zone["vsi"]), ".+", "some text")
    for index, entry in enumerate(zone["vsi"]):
        if entry["vpc_name"] not in vpcs:
            yield from check_keys(f"vsi[{index}].vpc_name", [entry["vpc_name"]], vpcs, "VPC")
            continue
        subnets = [subnet["name"] for subnet in vpcs[entry["vpc_name"]]["subnets"]]
        yield from check_keys(f"vsi[{index}].subnet_names", entry.get("subnet_names", ()), subnets, "subnet")
        for check in vsi_set_args.CHECKS:
            for argument, reason in check(_set(zone, entry)):
                if argument == "prefix":
                    yield Problem(f"prefix and vsi[{index}].name", reason)
                elif argument != "user_data" or "user_data" in entry:
                    yield Problem(f"vsi[{index}].{argument}", reason)
