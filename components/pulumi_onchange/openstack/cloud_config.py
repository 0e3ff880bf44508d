"""A node's user data: its FQDN, joined with what the user gave. These bytes are frozen."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache

from ..component import formats, user_data
from ..component.user_data import HEADER, UserDataError

SERVER = "openstack:compute/instance:Instance"
# More keys can follow a block mapping that starts in the first column, and precede it, and no other form.
_BLOCK_MAPPING = re.compile(r"(\s*#.*\n|[ \t]*\n)*(\w|\Z)")
_DOCUMENT_MARKER = re.compile(r"^(---|\.\.\.)", re.MULTILINE)


def additional(text: str | None, variables: Mapping[str, str]) -> str | None:
    """The added settings as a cloud-config of their own."""
    if text is None:
        return None
    user_data.check_size(text, user_data.limit(SERVER, "userData"))
    text = re.sub(r"\$\{(\w+)\}", lambda match: variables.get(match[1], match[0]), text)
    text = user_data.normalise(text)
    user_data.settings(text)
    return user_data.prepare(text if user_data.is_cloud_config(text) else HEADER + text, None) if text else None


def render(fqdn: str, text: str | None, added: str | None, exact: bool) -> str | None:
    limit = user_data.limit(SERVER, "userData")
    if exact:
        return user_data.prepare(text, limit, exact=True)
    # A name with no dot could read as a number or a boolean.
    own = f"{HEADER}fqdn: {fqdn if re.match(r'[a-z].*[.]', fqdn) else json.dumps(fqdn)}\n"
    parts, joinable = _parts(text, added)
    bodies = "".join(part.removeprefix(HEADER) for part in parts)
    whole = own + bodies if joinable else user_data.multipart([own, *parts])
    user_data.check_size(whole, limit)
    return whole


@lru_cache(maxsize=16)
def overlaps(text: str, added: str | None) -> list[str]:
    """The keys that a part which cannot be joined shares with ours. cloud-init keeps only one value of each."""
    ours = {"fqdn", *formats.keys_in(added or "")}
    is_joined = user_data.is_cloud_config(user_data.normalise(text))
    return [] if is_joined else sorted(ours & formats.keys_in(user_data.normalise(text)))


@lru_cache(maxsize=16)
def _parts(text: str | None, added: str | None) -> tuple[list[str], bool]:
    """The parts, and whether they can be joined as text into one cloud-config."""
    parts = list(filter(None, [added, user_data.prepare(text, user_data.limit(SERVER, "userData"))]))
    configs = list(filter(user_data.is_cloud_config, parts))
    keys = [key for config in configs for key in user_data.settings(config)]
    if "fqdn" in keys:
        raise UserDataError("sets fqdn, which would be the same on every node. Use nodename_template.")
    if len(set(keys)) < len(keys):
        raise UserDataError("sets a key that additional_cloud_config sets too. Give each key once.")
    plain = [c for c in configs if c.startswith(HEADER) and not _DOCUMENT_MARKER.search(c)]
    # Two documents may use one anchor name, which a single document may not.
    anchored = sum("&" in config for config in configs) > 1
    return parts, plain == parts and all(map(_BLOCK_MAPPING.match, plain)) and not anchored
