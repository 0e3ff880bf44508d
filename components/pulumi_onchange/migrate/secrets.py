"""Masks what a state calls sensitive, and every other value that holds the same text."""

import base64
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any
from urllib.parse import unquote
from uuid import uuid4

from ..catalog.fields import sha1
from ..common import paths
from ..common.paths import Path
from ..pulumi_io import SECRET
from .source_state import Found

_TELLING = 8
"""A secret of this length does not turn up by chance."""
_SHORTEST = 3
_FREE_TEXT = re.compile(r"(?i)metadata$|user_?data|script|labels|tags")
_NAMES_A_SECRET = re.compile(
    r"(.*[-_])?(pass(word|phrase)?|secret([-_](data|string|key))?|token|api[-_]?key|private[-_]key(_pem|_openssh)?)"
)
_BASE64 = (re.compile(r"[A-Za-z0-9+/]{12,}"), re.compile(r"(?:[A-Za-z0-9+/]{60,}\s+)+[A-Za-z0-9+/]*"))
_MAX_UNPACKED = 1_000_000


class Masked(str):
    """A secret. It still tells whether two machines have the same."""

    value: object
    """None where the state has only its ciphertext."""
    fingerprint: str

    def __new__(cls, value: object) -> "Masked":
        masked = super().__new__(cls, SECRET)
        masked.value = value
        masked.fingerprint = uuid4().hex if value is None else sha1(json.dumps(_plain(value), sort_keys=True))
        return masked


def _plain(value: object) -> Any:
    if isinstance(value, Masked):
        return _plain(value.value)
    if isinstance(value, dict):
        return {key: _plain(member) for key, member in value.items()}
    return list(map(_plain, value)) if isinstance(value, list) else value


class Secrets:
    """The texts of a state's secrets.

    A state marks a value only where its tool saw the secret go in. A copy that the provider has made has no mark.
    """

    def __init__(self, values: Iterable[object]) -> None:
        whole: set[str] = set()
        parts: set[str] = set()
        for path, leaf in (found for value in values for found in paths.leaves(value)):
            if isinstance(leaf, Masked):
                own = _plain(leaf)
                texts = (str(part) for _, part in paths.leaves(own) if part and not isinstance(part, bool))
                whole |= {own.strip()} if isinstance(own, str) else set()
                parts.update(part for text in texts for part in _parts(text))
            elif isinstance(leaf, str) and path and _NAMES_A_SECRET.fullmatch(paths.snake(str(path[-1])).lower()):
                whole.add(leaf.strip())
                parts.update(_parts(leaf))
        self._anywhere = _Index(text for text in whole if len(text) >= _TELLING)
        # A short secret, or one value of a sensitive object, is often a word that names and ids have too.
        self._in_free_text = _Index(whole | parts)
        self._holds = cache(self._search)

    def hidden_in(self, found: Found) -> Found:
        return replace(
            found,
            address=self._without(found.address),
            name=self._without(found.name),
            key=self._without(found.key),
            module=tuple((name, self._without(key)) for name, key in found.module),
            values={key: self._hidden(value, (key,)) for key, value in found.values.items()},
        )

    def are_in(self, text: str) -> bool:
        return SECRET in text or self._holds(text, False)

    def _without(self, text: str) -> str:
        for secret in sorted(self._anywhere.found_in(text), key=len, reverse=True):
            text = text.replace(secret, SECRET)
        return text

    def _hidden(self, value: object, at: Path) -> object:
        if isinstance(value, list):
            return [self._hidden(member, at) for member in value]
        if isinstance(value, dict):
            if any(self._holds(key, False) for key in value):
                return Masked(value)
            return {key: self._hidden(member, (*at, key)) for key, member in value.items()}
        if isinstance(value, str) and not isinstance(value, Masked):
            return Masked(value) if self._holds(value, any(_FREE_TEXT.search(str(step)) for step in at)) else value
        return value

    def _search(self, text: str, is_free_text: bool) -> bool:
        if not is_free_text:
            return any(self._anywhere.found_in(text))
        return any(secret for form in _decoded(text) for secret in self._in_free_text.found_in(form))


def _parts(text: str) -> Iterator[str]:
    """As it stands in a script or in JSON. A key of several lines is indented in YAML, so its lines count too."""
    yield from (text.strip(), json.dumps(text.strip())[1:-1])
    yield from re.findall(r"(?m)^[\w+/=-]{16,}(?=\r?$)", text)


def _decoded(text: str) -> Iterator[str]:
    """User data is often in base64 or gzip, as a whole or file by file."""
    yield from (text, unquote(text))
    for run in ("".join(run.split()) for pattern in _BASE64 for run in pattern.findall(text)):
        with suppress(ValueError, zlib.error):
            data = base64.b64decode(f"{run}==")
            if data.startswith(b"\x1f\x8b"):
                data = zlib.decompressobj(wbits=31).decompress(data, _MAX_UNPACKED)
            yield data.decode(errors="replace")


class _Index:
    """Finds any of thousands of texts in one pass. A short one counts only as a word of its own."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = set(texts)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        short = []
        for text in self._texts:
            if len(text) >= _TELLING:
                self._lengths[text[:_TELLING]].add(len(text))
            elif len(text) >= _SHORTEST and text.lower() not in ("true", "false"):
                short.append(re.escape(text))
        self._short = re.compile(rf"(?<![^\W_])(?:{'|'.join(short)})(?![^\W_])") if short else None

    def found_in(self, text: str) -> Iterator[str]:
        for at in range(len(text) - _TELLING + 1) if self._lengths else ():
            for length in self._lengths.get(text[at : at + _TELLING], ()):
                if (part := text[at : at + length]) in self._texts:
                    yield part
        yield from self._short.findall(text) if self._short else ()
