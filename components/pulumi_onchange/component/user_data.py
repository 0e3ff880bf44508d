"""User data for every component. The bytes made here are frozen: a change would replace machines."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterator

from .. import catalog
from ..common import paths, yaml_text
from ..common.problems import Problem
from ..plan.lazy import peek
from . import formats

HEADER = "#cloud-config\n"
_BOM = "\ufeff"
_IS_CLOUD_CONFIG = re.compile(r"\s*#cloud-config(?![-\w])", re.IGNORECASE)
_HEADER_LINE = re.compile(r"\A\s*#cloud-config[ \t]*\n", re.IGNORECASE)
_IS_MIME = re.compile(r"(content-type|mime-version):|from ", re.IGNORECASE)
_HAS_OTHER_HEADER = re.compile(
    r"\s*(#!|#include|#cloud-(boothook|config-)|#part-handler|#ps1|## *template:|rem cmd|<powershell>)", re.IGNORECASE
)
_CLOUD_CONFIG_KEYS = (
    "ansible|apk_repos|apt|bootcmd|ca_certs|chef|chpasswd|device_aliases|disable_root|disk_setup|drivers"
    "|final_message|fqdn|fs_setup|groups|growpart|hostname|keyboard|locale|lxd|manage_etc_hosts|manage_resolv_conf"
    "|mounts|ntp|package_(update|upgrade|reboot_if_required)|packages|password|phone_home|power_state"
    "|prefer_fqdn_over_hostname|preserve_hostname|puppet|random_seed|resize_rootfs|resolv_conf|rh_subscription"
    "|rsyslog|runcmd|salt_minion|snap|ssh_(authorized_keys|deletekeys|import_id|keys|pwauth)|swap|timezone"
    "|ubuntu_(advantage|pro)|users|wireguard|write_files|yum_repos|zypper"
)
_LOOKS_LIKE_CLOUD_CONFIG = re.compile(
    rf"^\s*#\s*cloud[-_ ]?config\s*$|^[ \t{{\"]*({_CLOUD_CONFIG_KEYS})\"?:(\s|$)", re.IGNORECASE | re.MULTILINE
)


class UserDataError(ValueError):
    """The cause and the fix, without the text itself."""


def normalise(text: str) -> str:
    """The same bytes from any editor and checkout: no BOM, LF, and one newline at the end."""
    lines = [line.rstrip("\r") for line in text.lstrip(_BOM).split("\n" if "\n" in text else "\r")]
    while lines and not lines[-1].strip():
        lines.pop()
    return "".join(f"{line}\n" for line in lines)


def is_cloud_config(text: str) -> bool:
    return bool(_IS_CLOUD_CONFIG.match(text))


def prepare(text: str | None, limit: int | None, exact: bool = False, cloud_init: bool = True) -> str | None:
    """The text to send, or None for none. With `exact` it is checked and left as it is."""
    if text is None:
        return None
    if not isinstance(text, str):
        raise UserDataError("must be text.")
    clean = normalise(text)
    check_size(text if exact else clean, limit)
    if cloud_init and is_cloud_config(clean):
        if not settings(clean) and not _HEADER_LINE.match(clean):
            raise UserDataError(
                "has its settings on the #cloud-config line, where they are a comment. "
                "Put each on a line of its own; in YAML, write the text after | and not >."
            )
        clean = _HEADER_LINE.sub(HEADER, clean)
    elif cloud_init and _lacks_header(clean):
        raise UserDataError("looks like cloud-config, which cloud-init would skip. Make its first line #cloud-config.")
    return (text if exact else clean) or None


def _lacks_header(text: str) -> bool:
    other = _HAS_OTHER_HEADER.match(text) or _IS_MIME.match(text) or formats.foreign(text)
    return not other and bool(_LOOKS_LIKE_CLOUD_CONFIG.search(text))


def check_size(text: str, limit: int | None) -> None:
    size = len(text.encode())
    if limit and size > limit:
        raise UserDataError(f"is {size:,} bytes, and the cloud takes {limit:,}. Fetch the bulk at boot instead.")


def settings(text: str) -> dict[object, object]:
    """The top-level mapping of a cloud-config."""
    try:
        document = yaml_text.load(text)
    except yaml_text.YamlError as error:
        raise UserDataError(f"is not valid YAML: {error}.") from None
    if document is not None and not isinstance(document, dict):
        line = next(n for n, line in enumerate(text.split("\n"), 1) if line.strip()[:1] not in ("", "#"))
        raise UserDataError(f"must be a YAML mapping at the top, such as `packages: [git]`: line {line}, column 1.")
    return document or {}


def multipart(parts: list[str]) -> str:
    """One MIME message of whole parts. Its boundary comes from the content, so it never changes alone."""
    boundary = "onchange-" + hashlib.sha256("".join(parts).encode()).hexdigest()[:24]
    body = "".join(f"--{boundary}\n{_mime_part(part)}\n" for part in parts)
    return f'Content-Type: multipart/mixed; boundary="{boundary}"\nMIME-Version: 1.0\n\n{body}--{boundary}--\n'


def _mime_part(text: str) -> str:
    if _IS_MIME.match(text):
        return text
    # For text/plain, cloud-init finds the type from the first line.
    kind = "cloud-config" if is_cloud_config(text) else "x-shellscript" if text.startswith("#!") else "plain"
    head = f'Content-Type: text/{kind}; charset="utf-8"\n'
    if text.isascii():
        return f"{head}\n{text}"
    return f"{head}Content-Transfer-Encoding: base64\n\n{base64.encodebytes(text.encode()).decode()}"


def problems(argument: str, render: Callable[..., object], *values: object) -> Iterator[Problem]:
    """What is wrong with the values. One that is not known yet is checked when it is."""
    plain = [peek(value) for value in values]
    try:
        if not paths.holds_unknown(plain):
            render(*plain)
    except UserDataError as error:
        yield Problem(argument, str(error))


def limit(type_token: str, path: str) -> int | None:
    return catalog.builtin()[type_token].fields[(path,)].max_bytes
