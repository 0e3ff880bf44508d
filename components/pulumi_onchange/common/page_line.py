"""The line of a finding's message that links to its rule's entry on the rules page."""

import re

_IN_PACK = r"pulumi_onchange/policy/rules\.md"
_FILE = re.compile(rf"^  See file:\S*/({_IN_PACK}#[\w-]+)$", re.MULTILINE)
_PORTABLE = re.compile(rf"^  See {_IN_PACK}#([\w-]+) in the policy pack\.$", re.MULTILINE)
URL_MARKS = "%/:?=&~+,;@!$*.-"
"""What a link may have beside letters and digits. None of these can end a Markdown link or a table's cell."""


def write(address: str, rule: str) -> str:
    return f"See {address}#{rule}"


def portable(message: str) -> str:
    """A report is read on other machines, where a file: URL leads nowhere and only gives away a path."""
    return _FILE.sub(r"  See \1 in the policy pack.", message)


def linked(message: str, address: str) -> str:
    """The inverse of `portable`, for whoever reads on this machine."""
    return _PORTABLE.sub(lambda found: f"  {write(address, found[1])}", message)


def split(message: str, rule: str) -> tuple[str, str | None]:
    """A message without its link to the web, and that link."""
    line = rf"(.*)\n  See (https?://[\w{URL_MARKS}]+#{re.escape(rule)})(\n.*)?"
    found = re.fullmatch(line, message, re.DOTALL | re.ASCII)
    return (found[1] + (found[3] or ""), found[2]) if found else (message, None)
