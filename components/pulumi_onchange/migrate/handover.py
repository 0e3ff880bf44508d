"""What the operator is told, and how the old tool lets go of what was taken."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..common import paths
from ..pulumi_io import SECRET
from .drafts import Selection
from .program import STACK, TEXTS_FOLDER, Program
from .source_state import Found

REMOVED_FILE = "removed.tf"
_REMOVED = "\nremoved {{\n  from = {}\n  lifecycle {{\n    destroy = false\n  }}\n}}\n"
_NO_COMPONENT = "no component manages it"
_TIED = " It refers to {}, so update it by hand if that is replaced."
_START = """\
# Taking these machines over

Nothing has changed yet, neither in the cloud nor in the old state.

1. Activate a virtualenv that has pulumi-onchange with the extras for your clouds. Give Pulumi the credentials and the
   region that the old tool had, and run `pulumi stack init {stack}` here. For another name, edit `__main__.py`.
2. Read the notes below, and `__main__.py`. Look for secrets in it before you commit it.{lifecycle}
3. Run `onchange review`. It must show only imports, and updates that disturb no machine.
4. Run `pulumi up`. From now on, do not apply the old program until step 5 is done.
5. Remove the machines from the old state, as the last section says.
"""
_LIFECYCLE = """ A Terraform state does not record `ignore_changes`, so a new image or new
   user data that would wipe a machine is deferred, unless its module is known. `on_change` sets that."""
_TERRAFORM = f"""\
Copy `{REMOVED_FILE}` into the old configuration, and delete from it the modules and resources that the file names.
Where something that stays refers to them, write the id as plain text. The next plan must say that nothing is
destroyed. Then apply it. The blocks need Terraform 1.7 or OpenTofu 1.10.
"""
_BY_COMMAND = """\
These are in a module or a block that also has resources which stay. If you cannot delete their block, leave it out of
`removed.tf`, run these commands with `tofu` or `terraform`, and take the machines out of the old program's variables.
"""
_PULUMI = "Run these in the old project, and delete the same resources from its program before its next update.\n"


@dataclass
class Handover:
    selection: Selection
    program: Program

    @cached_property
    def left(self) -> list[Found]:
        return [
            found
            for found in self.selection.source_state.resources
            if found.is_managed and found not in self.selection.taken
        ]

    @cached_property
    def taken(self) -> list[Found]:
        return [found for found in self.selection.source_state.resources if found in self.selection.taken]

    def files(self) -> dict[str, str]:
        is_terraform = self.selection.source_state.is_terraform
        sections = {
            "Notes": _block(f"{draft.name}: {note}" for draft in self.selection.drafts for note in draft.notes),
            "Secrets and user data": "\n".join(self._about_secrets()),
            "Left behind": self._about_the_rest(),
            "Removing the machines from the old state": "\n".join(self._letting_go()),
        }
        start = _START.format(stack=STACK, lifecycle=_LIFECYCLE if is_terraform else "")
        files = {"MIGRATION.md": start + "".join(f"\n## {title}\n\n{text}" for title, text in sections.items() if text)}
        if is_terraform:
            blocks = dict.fromkeys(filter(None, map(self._removable, self.taken)))
            files[REMOVED_FILE] = "# Pulumi manages these now.\n" + "".join(map(_REMOVED.format, blocks))
        return files

    def worth_a_warning(self) -> Iterator[str]:
        """The machines that are left behind, and what is attached to those that are not."""
        holds = self.selection.source_state.catalog.holds
        return (self._why(found) for found in self.left if holds(found.type) == "machine" or self._tied_to(found))

    def _why(self, found: Found) -> str:
        reason = self.selection.reasons.get(found, _NO_COMPONENT)
        tie = _TIED.format(taken.address) if (taken := self._tied_to(found)) else ""
        return printable(f"{found.address}: {reason}.{tie}")

    def _tied_to(self, found: Found) -> Found | None:
        texts = (value for _, value in paths.leaves(dict(found.values)) if isinstance(value, str))
        return next(filter(None, map(self._owners.get, texts)), None)

    @cached_property
    def _owners(self) -> dict[object, Found]:
        """By each id of what is taken. A machine's interface can have an id without being a resource."""
        leaves = ((found, *leaf) for found in self.taken for leaf in paths.leaves(dict(found.values)))
        return {value: found for found, path, value in leaves if path[-1] == "id" and value not in ("", SECRET)}

    def _about_secrets(self) -> Iterator[str]:
        if self.program.secrets:
            yield "These values were not copied, and the program needs them. Give a list or a map as JSON.\n"
            yield _block(f"pulumi config set --secret {key}" for key in self.program.secrets)
        if any(name.startswith(f"{TEXTS_FOLDER}/") for name in self.program.files):
            yield f"The files in `{TEXTS_FOLDER}/` showed no sign of a secret. Read them before you commit them.\n"

    def _about_the_rest(self) -> str:
        advice = "Keep these in the old program, or it will destroy them.\n\n"
        return advice + _block(map(self._why, self.left)) if self.left else ""

    def _letting_go(self) -> Iterator[str]:
        if not self.selection.source_state.is_terraform:
            # The state lists each resource after those that it depends on.
            commands = (f"pulumi state delete --yes {shlex.quote(found.address)}" for found in reversed(self.taken))
            yield from (_PULUMI, _block(commands))
            return
        yield _TERRAFORM
        if stuck := [
            one for one in self.taken if self._removable(one) in ((None, one.block) if one.module else (None,))
        ]:
            yield from (_BY_COMMAND, _block(f"tofu state rm {shlex.quote(found.address)}" for found in stuck))

    @cached_property
    def _staying(self) -> Counter[str]:
        return Counter(scope for found in self.left for scope in _scopes(found))

    def _removable(self, found: Found) -> str | None:
        """The widest module or block around it in which nothing stays. A `removed` block cannot name one instance."""
        return next((scope for scope in _scopes(found) if not self._staying[scope]), None)


def _scopes(found: Found) -> Sequence[str]:
    names = [f"module.{name}" for name, _ in found.module]
    return [*(".".join(names[: count + 1]) for count in range(len(names))), found.block]


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _block(lines: Iterable[str]) -> str:
    """Indented, which no text inside can end."""
    return "".join(f"    {printable(line)}\n" for line in lines)
