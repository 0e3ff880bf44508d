"""The `console` blocks of a page: each command after `$ `, then its output, where `...` stands for any lines.

In a path, `/.../` stands for any folders.
"""

import re

from tests.docs.pages import blocks


def steps(page):
    """Each command, with the output that the page shows for it."""
    found = re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]
    return [step.partition("\n")[::2] for step in found]


def is_shown(shown, said):
    pattern = "(?:.*\n)*?".join(map(re.escape, shown.split("...\n")))
    return bool(re.fullmatch(pattern.replace(re.escape("/.../"), r"/\S+/"), said))
