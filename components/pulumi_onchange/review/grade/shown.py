"""Which old and new values a report shows. A comment has more readers than the stack, so it errs toward hiding."""

import re

from ...catalog.diff import Difference
from ...catalog.model import ResourceType
from ...common import paths
from ...pulumi_io import values

# Programs often put a credential in such an input without marking it as a secret.
_PRIVATE_NAME = re.compile(
    r"pass(word|wd|phrase|$)|pwd|secret|token|credential|(private|api|access|raw|auth|license)[-_]?key|authorization"
    r"|user_?data|custom_?data|(?<!de)(?<!sub)script|metadata|^env(s|ironments?|vars?)?$|variables|header|definitions"
    r"|^(string)?data$|content(base64)?$|^(insecure)?values?$|^(command|args|create|update|delete|stdin|results?)s?$"
    r"|connection|webhook|^(triggers|keepers|parameters)$",
    re.IGNORECASE,
)
_PRIVATE_TEXT = re.compile(r"\n|://[^/\s]*@|://\S*\?|(pass(word|wd)|secret|token|key)\W?\s*[=:]", re.IGNORECASE)
# The path of a URL is often the key to it, as with a chat's hook.
_URL_WITH_A_PATH = re.compile(r"://[^/\s]*/\S")
_LONGEST = 300


def values_of(edit: Difference, facts: ResourceType | None) -> tuple[object, object] | None:
    """The catalog says which of the fields that it describes are private. Of others, the name must tell."""
    path, old, new = edit
    leaves = [leaf for side in (old, new) for leaf in paths.leaves(side, path)]
    if old == new or values.holds_secret([old, new]) or any(_is_private_text(leaf) for _, leaf in leaves):
        return None
    for at, leaf in leaves:
        fields = facts.fields_at(at) if facts else []
        # The keys of a map are the program's own, and the catalog knows nothing of them.
        known = next((n for n in range(len(at), 0, -1) if facts and paths.general(at[:n]) in facts.fields), 0)
        if any(field.opaque for field in fields) or any(_PRIVATE_NAME.search(str(step)) for step in at[known:]):
            return None
        if (not known or at[known:]) and _URL_WITH_A_PATH.search(str(leaf)):
            return None
    return old, new


def _is_private_text(value: object) -> bool:
    return isinstance(value, str) and (len(value) > _LONGEST or bool(_PRIVATE_TEXT.search(value)))
