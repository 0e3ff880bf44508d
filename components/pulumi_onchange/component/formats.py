"""Recognises user data that its guest would not read as its author means."""

import email
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

from ..common import paths, yaml_text
from ..common.problems import Problem
from ..plan.layout import Doubt
from ..plan.lazy import peek

_CLOUD_INITS_OWN = re.compile(
    r"\s*(#!(?!ipxe)|#include|#cloud-|#part-handler|## *template:|content-type:|mime-version:|from )", re.IGNORECASE
)
_FOREIGN = {
    "an Ignition config": r'"ignition"',
    "JSON": r'\A\s*\{\s*"(?!(?:runcmd|packages|users|write_files)")',
    "a Butane config": r"^variant: ",
    "a Talos config": r"^(machine|cluster):\s*$|^version: v1alpha1",
    "a Kubernetes-style manifest": r"^apiVersion: ",
    "a Bottlerocket config": r"^\[settings[.\]]",
    "a Windows script": r"(?i)\A\s*(#ps1|rem cmd|<powershell>|<script>|@echo off)",
    "XML": r"\A\s*<\?xml",
    "an iPXE script": r"\A\s*#!ipxe",
    "base64": r"\A\s*(H4sI|I2Nsb3Vk|IyEv)[A-Za-z0-9+/=\s]+\Z",
}
_TOP_LEVEL_KEY = re.compile(r"^([A-Za-z_][\w-]*):(?:\s|$)", re.MULTILINE)
_FOLDED = (
    "has its commands on the #! line, where they never run. Put each on a line of its own; in YAML, write the text "
    "after | and not >."
)


def is_for_cloud_init(text: str) -> bool:
    return bool(_CLOUD_INITS_OWN.match(text.lstrip("\ufeff")))


@lru_cache(maxsize=16)
def foreign(text: str) -> str | None:
    """The name of a format that something other than cloud-init reads."""
    found = (name for name, mark in _FOREIGN.items() if re.search(mark, text.lstrip("\ufeff"), re.MULTILINE))
    return None if is_for_cloud_init(text) else next(found, None)


def is_folded(text: str) -> bool:
    """YAML's `>` joins a script's lines with spaces, so its first commands land behind the interpreter."""
    first, _, rest = text.lstrip("\ufeff").strip().partition("\n")
    words = first.removeprefix("#!").split() if first.startswith("#!") else []
    if words and words[0].endswith("/env"):
        words = [word for word in words[1:] if "=" not in word and word != "-S"]
    operands = [
        word
        for before, word in pairwise(words)
        if not word.startswith(("-", "+")) and not re.fullmatch(r"[-+]\w*[oO]", before)
    ]
    # Other interpreters take operands there, as in `env uv run`.
    return bool(operands) and (not rest or bool(re.fullmatch(r"(.*/)?(ba|da|z|k|a)?sh", words[0])))


def doubts(argument: str, text: object, path: str) -> Iterator[Doubt]:
    plain = peek(text)
    if isinstance(plain, str) and is_folded(plain):
        yield Doubt(path, Problem(argument, _FOLDED))


def keys_in(text: str) -> set[str]:
    """The top-level keys of each cloud-config in the text, unless it says itself how they are merged."""
    keys = {key for part in _cloud_configs(text) for key in _TOP_LEVEL_KEY.findall(part)}
    return set() if re.search(r"(?i)merge[-_](how|type)", text) else keys


def _cloud_configs(text: str) -> Iterator[str]:
    start = text.lstrip().lower()
    if start.startswith("#cloud-config-archive"):
        with suppress(yaml_text.YamlError):
            for entry in paths.children(yaml_text.load(text)).values():
                part = paths.children(entry) or {"content": entry}
                if isinstance(content := part.get("content"), str) and not content.startswith("#!"):
                    yield content if part.get("type", "text/cloud-config") == "text/cloud-config" else ""
    elif start.startswith(("content-type:", "mime-version:", "from ")):
        for message in email.message_from_string(text).walk():
            body = message.get_payload(decode=True)
            content = body.decode(errors="replace") if isinstance(body, bytes) else ""
            if message.get_content_subtype() == "cloud-config" or "#cloud-config" in content[:100]:
                yield content
    elif "#cloud-config" in start[:100]:
        yield text
