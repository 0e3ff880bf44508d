"""`onchange status`, `inventory`, `roll` and `apply`. Each imports what it needs, so that the others start fast."""

import gc
import json
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from enum import StrEnum
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from .. import pulumi_io, settings
from ..common.errors import ToolError
from ..common.words import Effect
from ..flags import check_pulumi_flags
from ..pulumi_io.files import reading

if TYPE_CHECKING:
    from .fleet import Fleet, Member
    from .status import MemberStatus
    from .update import Update

_Stack = Annotated[str | None, Option("--stack", "-s", help="Default: the selected stack.")]
_State = Annotated[str | None, Option(metavar="FILE", help="From `pulumi stack export`, or - for standard input.")]
_Config = Annotated[Path | None, Option(metavar="FILE", help="Default: the project's onchange.yaml.")]
_Packs = Annotated[list[str] | None, Option(metavar="DIR", help="A pack to run. Repeatable.")]
_PackConfigs = Annotated[list[str] | None, Option(metavar="FILE", help="Each pack's config.")]
_Refresh = Annotated[bool, Option("--refresh", help="Read the cloud's state first.")]
_Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask.")]
_SET_BY_ROLL = ("--target", "-t", "--replace", "--exclude", "--stack", "-s", "--cwd", "-C")


class StatusFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


def status(
    members: Annotated[list[str] | None, Argument(metavar="[MEMBER]...", help="Show these in detail.")] = None,
    stack: Annotated[list[str] | None, Option("--stack", "-s", help="Default: the selected one. Repeatable.")] = None,
    state: Annotated[list[str] | None, Option(metavar="FILE", help="From `pulumi stack export`. Repeatable.")] = None,
    refresh: Annotated[bool, Option("--refresh", help="Also ask the cloud and the health checks.")] = False,
    format: Annotated[StatusFormat, Option(case_sensitive=False)] = StatusFormat.TEXT,
    config: _Config = None,
) -> None:
    """Show which members have deferred changes, and which are draining, missing or otherwise out of service."""
    stacks, files = list(dict.fromkeys(stack or ())), list(dict.fromkeys(state or ()))
    if "" in (*stacks, *files):
        raise ToolError(f"{'--stack' if '' in stacks else '--state'} is empty. Give it a value, or leave it out.")
    if refresh and files:
        raise ToolError("--refresh needs the stack itself, and not a file. Give --stack in place of --state.")
    sources = [*((name, None) for name in stacks), *((None, file) for file in files)] or [(None, None)]
    reports = [_status_of(name, file, members or (), refresh, config, len(sources) > 1) for name, file in sources]
    from . import choice
    from . import status as report

    if len(sources) > 1:
        choice.check_each_is_somewhere([fleet for fleet, _ in reports], members or ())
    if format is StatusFormat.JSON:
        documents = [report.as_json(*one) for one in reports]
        every = report.summary([one for _, statuses in reports for one in statuses])
        print(json.dumps({"summary": every, "stacks": documents} if len(sources) > 1 else documents[0]))
        return
    for index, (fleet, statuses) in enumerate(reports):
        heading = [f"{fleet.stack}:"] if members and len(sources) > 1 else []
        lines = report.by_member(fleet, statuses) if members else report.by_component(fleet, statuses)
        print("\n".join([*[""] * bool(index), *heading, *lines]))


def _status_of(
    stack: str | None, file: str | None, names: Sequence[str], refresh: bool, config: Path | None, is_one_of_many: bool
) -> "tuple[Fleet, list[MemberStatus]]":
    def chosen(fleet: "Fleet") -> "Sequence[Member]":
        from . import choice

        return choice.members(fleet, names, may_be_elsewhere=is_one_of_many) if names else fleet.members

    if refresh:
        from . import status as report
        from .probe import Probe

        with _updating(stack, None, None, False, (), config) as update:
            probe = Probe(update)
        statuses = report.of(members := chosen(probe.fleet), probe.health_of(members))
        for warning in probe.warnings:
            print(f"warning: {warning}", file=sys.stderr)
        return probe.fleet, statuses
    with _fleet(stack, file, config) as fleet:
        from . import status as report

        return fleet, report.of(chosen(fleet))


def inventory(
    stack: _Stack = None,
    state: _State = None,
    component: Annotated[list[str] | None, Option(metavar="NAME", help="Only this one. Repeatable.")] = None,
    as_list: Annotated[bool, Option("--list", help="Answer as an inventory script.")] = False,
    host: Annotated[str | None, Option(metavar="NAME", help="One host's variables, as a script gives them.")] = None,
    config: _Config = None,
) -> None:
    """Print the stack's Ansible inventory, with the ids and addresses that its machines have now."""
    if as_list and host is not None:
        raise ToolError("Give --list or --host, and not both.")
    with _fleet(stack, state, config) as fleet:
        from . import ansible
        from .inventory import of

        found = of(fleet, component or ())
    for warning in found.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    if host is not None:
        print(json.dumps(ansible.as_host(found.groups, host)))
    elif as_list:
        print(json.dumps(ansible.as_list(found.groups)))
    else:
        print(ansible.as_yaml(found.groups), end="")


def roll(
    words: Annotated[
        list[str] | None, Argument(metavar="MEMBER...", help="After them and --, more flags for Pulumi.")
    ] = None,
    intents: Annotated[
        list[str] | None, Option("--as", metavar="ASPECT=INTENT", help="Such as image=in_place. Repeatable.")
    ] = None,
    no_wait: Annotated[bool, Option("--no-wait", help="Change the idle, and leave the busy draining.")] = False,
    until: Annotated[str | None, Option(metavar="TIME", help="Start no change after this, such as 06:00.")] = None,
    force: Annotated[bool, Option("--force", help="Also replace members that have nothing deferred.")] = False,
    cancel: Annotated[bool, Option("--cancel", help="Put drained members back in service, unchanged.")] = False,
    yes: _Yes = False,
    stack: _Stack = None,
    policy_pack: _Packs = None,
    policy_pack_config: _PackConfigs = None,
    refresh: _Refresh = False,
    config: _Config = None,
) -> None:
    """Give these members their deferred changes, the idle ones first, and touch no other.

    Exit 0: done. 1: refused or declined, and nothing ran. 2: it could not run, or it failed. 3: members still wait.
    """
    from .roll import options
    from .roll import run as rolling

    names = list(takewhile(lambda word: not word.startswith("-"), words or ()))
    more = (words or [])[len(names) :]
    deadline = options.deadline_in(until, datetime.now()).timestamp() if until else float("inf")
    asked = options.Options(options.intents_in(intents or ()), yes, not no_wait, deadline, force)
    if not (names or cancel):
        raise ToolError("Name the members to roll. `onchange status` lists them.")
    if taken := [flag for flag in more if flag.startswith(_SET_BY_ROLL)]:
        raise ToolError(f"{taken[0]} cannot follow --, because a roll chooses its own stack and targets.")
    with _updating(stack, policy_pack, policy_pack_config, refresh, more, config) as update:
        if cancel:
            rolling.cancel(update, names)
        else:
            raise typer.Exit(rolling.roll(update, names, asked))


def apply(
    pulumi_args: Annotated[list[str] | None, Argument(help="After --, the review's flags for Pulumi.")] = None,
    accept: Annotated[list[str] | None, Option(metavar="TOKEN", help="From the review. Repeatable.")] = None,
    accepted_by: Annotated[str | None, Option(metavar="NAME", help="Who accepted, for the update's message.")] = None,
    fail_on: Annotated[list[Effect] | None, Option(case_sensitive=False, help="As for the review.")] = None,
    no_gate: Annotated[bool, Option("--no-gate", help="Turn the default gate off.")] = False,
    yes: _Yes = False,
    stack: _Stack = None,
    policy_pack: _Packs = None,
    policy_pack_config: _PackConfigs = None,
    refresh: _Refresh = False,
    config: _Config = None,
) -> None:
    """Run the update that was reviewed, or nothing. After a failed or killed update, repair the state first.

    Exit 0: done. 1: refused or declined. 2: it could not run, or the update failed.
    """
    from ..review.gate import Gate
    from ..review.render.sentences import tokens_in
    from . import apply as applying

    if pulumi_args and not pulumi_args[0].startswith("-"):
        raise ToolError(f"To give a token, write --accept {pulumi_args[0]}. Flags for Pulumi go after --.")
    with _updating(stack, policy_pack, policy_pack_config, refresh, pulumi_args or (), config) as update:
        gate = Gate.of(update.settings, fail_on or (), no_gate, tokens_in(accept or ()), accepted_by)
        applying.run(update, gate, yes)


@contextmanager
def _fleet(stack: str | None, file: str | None, config: Path | None) -> Iterator["Fleet"]:
    """A state is data from outside, so what its use raises becomes a message too."""
    if stack and file:
        raise ToolError("Give --stack or --state, and not both.")
    # Parsed JSON has no cycles to look for.
    gc.disable()
    with ThreadPoolExecutor() as pool:
        # The imports and the catalog load while Pulumi works.
        exported = None if file else pool.submit(pulumi_io.export_state, [f"--stack={stack}"] if stack else [])
        from .fleet import Fleet

        catalog = settings.load(config).catalog
        state = exported.result() if exported else pulumi_io.read_state(file or pulumi_io.STDIN)
    with reading(file or "The stack's state"):
        yield Fleet.of(state, catalog, is_live=not file)
    gc.freeze()
    gc.enable()


@contextmanager
def _updating(
    stack: str | None,
    packs: Sequence[str] | None,
    pack_configs: Sequence[str] | None,
    refresh: bool,
    more: Sequence[str],
    config: Path | None,
) -> Iterator["Update"]:
    from ..review.report import ONLY_FOR_PREVIEWS
    from .update import Refused, RefusedHalfway, Update

    if useless := [flag for flag in more if flag.startswith(ONLY_FOR_PREVIEWS)]:
        raise ToolError(f"{useless[0]} is only for a preview. Leave it out.")
    check_pulumi_flags(more, stack, refresh)
    flags = [f"--stack={stack}"] if stack else []
    flags += [f"--policy-pack={pack}" for pack in packs or ()]
    flags += [f"--policy-pack-config={file}" for file in pack_configs or ()]
    try:
        yield Update(settings.load(config), [*flags, *["--refresh"] * refresh, *more])
    except Refused as refusal:
        untouched = "" if isinstance(refusal, RefusedHalfway) else " Nothing was changed in the cloud."
        print(f"{refusal}{untouched}", file=sys.stderr)
        raise typer.Exit(1) from None
