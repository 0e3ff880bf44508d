"""The page that explains the rules, and the address at which a finding's reader can open it."""

import json
import re
from functools import cache
from importlib import metadata
from pathlib import Path
from urllib.parse import quote, urlsplit

from ..common import page_line
from ..common.errors import ToolError

FILE = Path(__file__).with_name("rules.md")
CARRIED_URL = FILE.with_name("docs-url.txt")
"""Only an exported pack has this file. Nothing else there says where the package came from."""
_FILE_VIEWS = {"github.com": "blob", "gitlab.com": "-/blob"}


def address() -> str:
    return web_address() or FILE.as_uri()


@cache
def web_address() -> str | None:
    if CARRIED_URL.is_file():
        return CARRIED_URL.read_text().strip()
    # Another installation on the path may be of another version.
    installed = metadata.distributions(name="pulumi-onchange", path=[str(FILE.parents[2])])
    return next((in_repository(one.read_text("direct_url.json") or "{}") for one in installed), None)


def in_repository(direct_url: str) -> str | None:
    """The page at the commit that was installed. Of the URL only host and path are used, and so no credentials."""
    try:
        origin = json.loads(direct_url)
        url, commit = urlsplit(origin["url"]), origin["vcs_info"]["commit_id"]
    except (ValueError, LookupError, TypeError):
        return None
    view, repository = _FILE_VIEWS.get(url.hostname or ""), url.path.strip("/").removesuffix(".git")
    if not (view and url.scheme in ("https", "ssh") and re.fullmatch(r"[\w.-]+(/[\w.-]+)+", repository)):
        return None
    path = Path(repository, view, commit, origin.get("subdirectory") or "", "docs/reference/rules.md")
    return f"https://{url.hostname}/{quote(path.as_posix())}"


def checked(docs_url: str) -> str:
    if not (found := re.fullmatch(r"(https?)(://([^/?#\s]+)[^#]*)", docs_url.strip(), re.IGNORECASE)):
        raise ToolError("--docs-url must be an http or https URL with no #, since each finding adds #RULE to it.")
    if "@" in found[3]:
        raise ToolError("--docs-url has a user name or a password, which every finding would show. Remove it.")
    if not re.fullmatch(r"[\w.-]+(:\d+)?", found[3]):
        raise ToolError("--docs-url must have a host name or an IPv4 address after //, and any port as a number.")
    return found[1].lower() + quote(found[2], safe=page_line.URL_MARKS)


def entries() -> dict[str, str]:
    """What the page says of each rule, without the links to its other parts."""
    text = re.sub(r"\[([^][]+)\]\(#[\w-]+\)", r"\1", FILE.read_text(encoding="utf-8"))
    return dict(re.findall(r"^### (\S+)\n+(.*?)\n+(?=^##)", text, re.MULTILINE | re.DOTALL))
