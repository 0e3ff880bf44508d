"""Intents for resources that are not in one of our components."""

import copy
from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

import pulumi

from .. import catalog
from ..catalog.intents import Options, options_for
from ..common import paths
from ..common.problems import Problem, suggest
from ..common.words import Intent
from ..runtime.errors import ArgumentError
from . import engine, spelling
from .sdk_patches import sdk_internals

_checked_transforms: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
"""For each stack, how many engine transforms there were once ours had been put behind them."""


def lifecycle(type_token: str, on_change: Mapping[str, Intent | str]) -> pulumi.ResourceOptions:
    """The options and stamps that give a raw resource these intents."""
    facts = catalog.builtin().get(type_token)
    if not facts:
        problem = Problem("type_token", f"is not in the catalog. {suggest(type_token, catalog.builtin())}")
        raise ArgumentError("lifecycle", [problem])
    problems, options = [], Options()
    for aspect, word in on_change.items():
        where, intent = f"on_change.{aspect}", Intent.named(word)
        if aspect not in facts.aspects:
            problems.append(Problem(where, f"is no aspect of this type. {suggest(aspect, facts.aspects)}"))
        elif not intent:
            problems.append(Problem(where, f"is not an intent. {suggest(word, Intent)}"))
        elif (own := options_for(facts, {aspect: intent})).trigger:
            fix = "Set replacement_trigger on the resource and call attest(), or use ignore."
            problems.append(Problem(where, f"cannot replace, since the provider hides the diff. {fix}"))
        elif own == Options() or any(facts.suppresses(paths.parse(path)) for path in own.in_place):
            problems.append(Problem(where, "cannot change in place. Use replace or ignore."))
        else:
            options |= own
    if problems:
        raise ArgumentError("lifecycle", problems)
    sdk_internals.keep_options_through_transforms()
    return pulumi.ResourceOptions(
        ignore_changes=spelling.ignore_changes(options),
        replace_on_changes=spelling.replace_on_changes(options),
        delete_before_replace=facts.delete_first,
    )


def attest() -> None:
    """Stamps each later resource from its real options, and drops the stamps that no option backs.

    Call it first in the program, after any transform of your own.
    """
    # Resources of this process are stamped here, so the engine's transform has only the rest to rewrite.
    sdk_internals.keep_options_through_transforms()
    pulumi.runtime.register_stack_transformation(_stamp_here)
    _register(_stamp_in_engine)


def attest_after_transforms(component: pulumi.Resource, opts: pulumi.ResourceOptions) -> None:
    """Keeps a child's stamps true where a transform may have taken an option from it.

    An engine transform costs a round trip for each resource, so it is added only behind other transforms.
    """
    checked = _checked_transforms.get(engine.current(), 0)
    has_own = opts.transforms or sdk_internals.has_transformations(component)
    if sdk_internals.engine_transform_count() > checked or (has_own and not checked):
        _register(_drop_unbacked)


def mend_after_transforms() -> None:
    """For the plugin, which cannot see the transforms of the program that it serves. Call it once."""
    sdk_internals.keep_options_through_transforms()
    _register(_drop_unbacked)


def _register(transform: pulumi.ResourceTransform) -> None:
    pulumi.runtime.register_resource_transform(transform)
    _checked_transforms[engine.current()] = sdk_internals.engine_transform_count()


def _stamp_here(args: pulumi.ResourceTransformationArgs) -> pulumi.ResourceTransformationResult | None:
    opts = _restamped(args.type_, args.opts)
    return pulumi.ResourceTransformationResult(args.props, opts) if opts else None


def _stamp_in_engine(args: pulumi.ResourceTransformArgs) -> pulumi.ResourceTransformResult | None:
    opts = _restamped(args.type_, args.opts)
    return pulumi.ResourceTransformResult(args.props, opts) if opts else None


def _drop_unbacked(args: pulumi.ResourceTransformArgs) -> pulumi.ResourceTransformResult | None:
    stated = Options.read(args.opts.ignore_changes or [])
    opts = _restamped(args.type_, args.opts) if stated.replace or stated.trigger or stated.in_place else None
    # Another process's SDK may have dropped the order of a replacement on its way through a transform.
    if args.opts.delete_before_replace is None and (args.type_, args.name) in engine.current().made_first:
        opts = opts or copy.copy(args.opts)
        opts.delete_before_replace = False
    return pulumi.ResourceTransformResult(args.props, opts) if opts else None


def _restamped(type_token: str, opts: pulumi.ResourceOptions) -> pulumi.ResourceOptions | None:
    """A copy of the options with true stamps, or None where they are true already."""
    facts, stated = catalog.builtin().get(type_token), Options.read(opts.ignore_changes or [])
    # Python's SDK translates a top-level name from snake_case, and nothing below it.
    given = (path for path in opts.replace_on_changes or [] if path != spelling.AFTER_FAILED_CREATE)
    real = [paths.camel(path) if path.isidentifier() else paths.show(paths.parse(path)) for path in given]
    has_trigger = opts.replacement_trigger is not None
    attested = stated.attested(real, has_trigger)
    if facts and has_trigger:
        hidden = (carrier.path for aspect in facts.aspects.values() for carrier in aspect.carriers)
        attested |= Options(trigger=tuple(path for path in hidden if facts.hides_some(paths.parse(path))))
    if set(attested.ignore_changes) == set(stated.ignore_changes):
        return None
    opts = copy.copy(opts)
    opts.ignore_changes = attested.ignore_changes
    return opts
