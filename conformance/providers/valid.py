"""Finds values that a provider accepts, from what its validation says of those that it does not."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from .plugin import Resource
from .samples import Pair, Samples, shaped
from .schema import Attribute

_ABOUT_OTHER_INPUTS = re.compile(
    r"conflicts with|(one|all) of `|Missing required|Attribute Combination|Write-only", re.I
)
_USUAL_TEXTS: list[Pair] = [
    ("arn:aws:iam::123456789012:role/first", "arn:aws:iam::123456789012:role/second"),
    ("true", "false"),
    ("10", "20"),
    ("100s", "200s"),
    ("10.1.0.0/16", "10.2.0.0/16"),
    ("10.0.0.1", "10.0.0.2"),
    ("2030-01-01T00:00:00Z", "2031-01-01T00:00:00Z"),
    ("01:00", "02:00"),
    ("01:00-02:00", "03:00-04:00"),
    ("sun:05:00-sun:06:00", "sat:05:00-sat:06:00"),
    ('{"key":"first"}', '{"key":"second"}'),
    ("Zmlyc3QgZmlyc3QgZmlyc3Qh", "c2Vjb25kIHNlY29uZCBzZWNv"),
]


def with_valid_pairs(resource: Resource, samples: Samples) -> Samples:
    """The samples, with a pair for every input. It raises for the inputs whose pair must be given."""
    pairs, refused = {}, []
    for path, attribute in resource.block.inputs():
        pairs[path] = samples.pair(path, attribute)
        if samples.given(path) or samples.is_copy(path) or attribute.kind == "bool":
            continue
        if complaint := _complaint(resource, samples, path, pairs[path]):
            guesses = (shaped(pair, attribute) for pair in _guesses(complaint, attribute))
            if valid := next((pair for pair in guesses if not _complaint(resource, samples, path, pair)), None):
                pairs[path] = valid
            else:
                refused.append(f"\n  {path}: {complaint}")
    if refused:
        raise ValueError(f"Give {resource.kind} `pairs` for:{''.join(refused)}")
    return replace(samples, pairs=pairs)


def _complaint(resource: Resource, samples: Samples, path: str, pair: Pair) -> str:
    inputs, with_indices = dict(resource.block.inputs()), path.replace(".", r"\.\d+\.")
    complaints = resource.complaints(samples.program(resource.block, {path: pair[0]}))
    refiled = sorted((true_path(at, text, inputs), text) for at, text in complaints)
    # A complaint about an entry of a set has the path of the set.
    return " ".join(
        text
        for at, text in refiled
        if (at == path or (path.startswith(f"{at}.") and re.search(rf"{with_indices}\b", text)))
        and not _ABOUT_OTHER_INPUTS.search(text)
    )


def true_path(at: str, text: str, inputs: Collection[str]) -> str:
    """Deep in a block, a provider files a complaint at a random input of the block. Its text names the right one."""
    block = at.rpartition(".")[0]
    named = re.search(r"(?:expected(?: length of| value of)?|invalid value for) (?:\S+\.)?([a-z]\w*) ", text)
    return f"{block}.{named[1]}" if named and f"{block}.{named[1]}" in inputs else at


def _guesses(complaint: str, attribute: Attribute) -> Iterator[Pair]:
    numeric = "number" in (attribute.kind, attribute.element)
    if listed := re.search(r"(?:one of|Values:) \[(.*?)\]", complaint):
        words = [word for word in re.findall(r'[^\s",]+', listed[1]) if "UNSPECIFIED" not in word]
        first, second, *_ = *(int(word) if numeric and word.isdigit() else word for word in words), None
        yield first, second
    if least := re.search(r"(?:range|least) \((\d+)", complaint):
        yield int(least[1]), int(least[1]) + 1
    yield from [(0.25, 0.5), (100, 200)] if numeric else _USUAL_TEXTS
