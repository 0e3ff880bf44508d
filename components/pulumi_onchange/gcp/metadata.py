"""An instance's metadata, with its startup script. These bytes are frozen.

The script always goes in `metadata`, never in `metadataStartupScript`. The provider replaces an
instance whose script moves between the two and changes too, so with both forms a change of intent
could cost the machine.
"""

import re
from collections.abc import Mapping

from ..component import user_data
from ..component.user_data import UserDataError

INSTANCE = "gcp:compute/instance:Instance"
SCRIPT = "startup-script"
USER_DATA = "user-data"
_TOTAL_BYTES = 512_000
# With no other key, a first script would be a diff of the whole map, which the script's path misses.
MARKER = {"managed-by": "pulumi-onchange"}


def script(text: str | None, exact: bool) -> str | None:
    return user_data.prepare(text, user_data.limit(INSTANCE, "metadata"), exact, cloud_init=False)


def entry(key: str, value: str | None, exact: bool) -> str | None:
    if key in (SCRIPT, USER_DATA):
        return user_data.prepare(value, user_data.limit(INSTANCE, "metadata"), exact, cloud_init=key == USER_DATA)
    user_data.check_size(value or "", user_data.limit(INSTANCE, "metadata"))
    return value


def render(own: Mapping[str, str], startup_script: str | None, exact: bool) -> dict[str, str]:
    if SCRIPT in own and startup_script is not None:
        raise UserDataError(f"has {SCRIPT}, and startup_script is given too. Keep only startup_script.")
    entries = dict(MARKER)
    for key, value in {SCRIPT: startup_script, **own}.items():
        if not re.fullmatch(r"[\w-]{1,127}", key, re.ASCII):
            raise UserDataError("has a key that is not up to 127 letters, digits, hyphens and underscores.")
        try:
            text = entry(key, value, exact)
        except UserDataError as error:
            raise UserDataError(f"{key} {error}") from None
        if text is not None:
            entries[key] = text
    user_data.check_size("".join(key + value for key, value in entries.items()), _TOTAL_BYTES)
    return entries
