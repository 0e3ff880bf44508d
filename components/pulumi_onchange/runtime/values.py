"""Between the SDK's Outputs and the plan's Lazy values. Unknown and secret values are dealt with here, once."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar, cast

import pulumi

from ..common import paths
from ..common.paths import Path
from ..plan.lazy import Derived, Given, Lazy, Public, Secret, is_secret, mapped, peek, sources

Tree = TypeVar("Tree")
Secrets = Mapping[Path, object]
"""The values of the arguments that are secret, by their place."""


def marked(value: Tree) -> Tree:
    """The same arguments, with a Given for each Output."""

    def mark(_: Path, leaf: object) -> object:
        return Given(pulumi.Output.from_input(leaf)) if isinstance(leaf, pulumi.Output | Awaitable) else leaf

    return cast(Tree, mapped(mark, value))


def unmarked(spec: Tree) -> Tree:
    return cast(Tree, mapped(lambda _, leaf: leaf.source if isinstance(leaf, Given) else leaf, spec))


def givens(spec: object) -> dict[Path, Given]:
    return {path: leaf for path, leaf in paths.leaves(spec) if isinstance(leaf, Given)}


async def settled(spec: Tree, wanted: Iterable[Path], check: Callable[[object, Secrets], Tree]) -> Tree:
    """The spec with the values of these Givens, checked and cleaned as if they had been plain all along.

    One that turns out null is gone, like an argument that was never given. One that is unknown stays as it is.
    """
    arrived = givens(spec)
    for path in wanted:
        output = cast(pulumi.Output[object], arrived[path].source)
        if await output.is_known():
            arrived[path] = Given(output, await output.future(), await output.is_secret())
    known = {path: given for path, given in arrived.items() if not paths.is_unknown(given.value)}
    secrets = {path: given.value for path, given in known.items() if given.is_secret}
    clean = check(mapped(lambda path, leaf: known[path].value if path in known else leaf, spec), secrets)
    for path, given in known.items():
        parent = paths.children(paths.get(clean, path[:-1]))
        if (value := parent.get(path[-1])) is not None:
            paths.get(clean, path[:-1])[path[-1]] = Given(given.source, value, given.is_secret)
    return clean


def encrypted(record: Tree) -> Tree:
    """Only the parts that are marked, so that the review and `onchange status` can read the rest."""
    return cast(
        Tree, mapped(lambda _, leaf: pulumi.Output.secret(leaf.value) if isinstance(leaf, Secret) else leaf, record)
    )


def holds_given(value: object) -> bool:
    return any(isinstance(source, Given) for source in sources(value))


def agree(first: object, second: object) -> bool:
    """Whether the settled inputs differ from the first ones only where `Inputs.awaiting` lets them."""
    if isinstance(first, dict):
        other = paths.children(second)
        return all(agree(first.get(key), other.get(key)) for key in {**first, **other})
    return any(True for _ in sources(first)) or first == second


class Inputs:
    """Makes the SDK's inputs from a plan's values."""

    def __init__(self, output_of: Callable[[Lazy], pulumi.Output[Any]]) -> None:
        self._output_of = output_of

    def of(self, value: object) -> Any:
        def made(_: Path, leaf: object) -> object:
            if not isinstance(leaf, Lazy):
                return leaf
            # A null that is a secret would reach the provider as a value.
            return None if is_secret(leaf) and peek(leaf) is None else self._output(leaf)

        return mapped(made, value)

    def whole(self, value: object) -> pulumi.Output[Any]:
        return self._output(Derived(lambda known: known, [value]))

    def awaiting(self, first: object, second: Callable[[], Awaitable[object]]) -> Any:
        """Inputs that take their value from the settled plan wherever an Output of the caller's has a say.

        The rest stay plain, and dicts stay dicts, for the caller's transformations to read.
        """
        if not holds_given(first):
            return self.of(first)

        async def at(key: str) -> object:
            return paths.children(await second()).get(key)

        async def made() -> Any:
            return self.of(await second())

        if isinstance(first, dict):
            return {key: self.awaiting(member, lambda key=key: at(key)) for key, member in first.items()}  # type: ignore[misc]
        return quietly(made())

    def _output(self, lazy: Lazy) -> pulumi.Output[Any]:
        if isinstance(lazy, Given):
            output = cast(pulumi.Output[Any], lazy.source)
            return output if paths.is_unknown(lazy.value) else output.apply(lambda _: lazy.value)
        if not isinstance(lazy, Derived):
            return self._output_of(lazy)
        # Only the parts that are not plain are waited for. The SDK would wrap every key and plain value too.
        parts = [self._output(leaf) for _, leaf in paths.leaves(lazy.values) if isinstance(leaf, Lazy)]
        if not parts:
            return pulumi.Output.from_input(True).apply(lambda _: lazy.function(*lazy.values))

        def derived(known: list[object]) -> Any:
            return lazy.function(*_filled(lazy.values, iter(known)))

        # Most have one part, and Output.all would double what they cost.
        made = pulumi.Output.all(*parts).apply(derived) if parts[1:] else parts[0].apply(lambda one: derived([one]))
        return pulumi.Output.unsecret(made) if isinstance(lazy, Public) else made


def _filled(values: list[object], known: Iterator[object]) -> list[object]:
    return cast(list[object], mapped(lambda _, leaf: next(known) if isinstance(leaf, Lazy) else leaf, values))


def quietly(work: Awaitable[Tree]) -> asyncio.Future[Tree]:
    """Starts the work. One failure reaches many waiters, and asyncio would print it for each that never looks."""
    future = asyncio.ensure_future(work)
    future.add_done_callback(lambda done: done.cancelled() or done.exception())
    return future


async def revealed(value: Mapping[str, object] | None) -> dict[str, object]:
    """A hook's properties, in which the SDK has wrapped each secret in an Output."""
    plain = await pulumi.Output.from_input(dict(value or {})).future()
    return plain or {}
