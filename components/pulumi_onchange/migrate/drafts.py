"""Components as data, and how single machines are joined into them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..catalog.intents import Options
from ..catalog.model import ResourceType
from ..common import paths
from ..common.paths import Path
from ..common.words import Effect, Intent
from ..plan.lazy import mapped
from ..pulumi_io import SECRET
from .secrets import Masked
from .source_state import Found, SourceState, Unfit

Args = dict[str, Any]
_SECRET_WORD = (
    r"(?:passw(?:or)?d|passphrase|secret|token|credential|[-_](?:pass|pwd|pw)\b"
    r"|(?:api|access|private|auth|license|activation|encryption|ssh)[-_]?key(?!s))"
)
_SIGNS_OF_A_SECRET = (
    rf"""{_SECRET_WORD}[\w-]{{0,40}}["']?\s{{0,9}}[:=]\s{{0,9}}["']?[^\s"'$`]""",
    rf"""--[\w-]{{0,20}}{_SECRET_WORD}\s{{1,9}}["']?[^\s"'$-]""",
    r"://[^/\s:]{1,99}:[^/\s$]{1,99}@",
    r"PRIVATE KEY|chpasswd|Bearer [^$]|identified by|passwd --stdin|net user |SecureString|\.key\b",
    r"\b(?:curl|login|sshpass)\b[^\n]{0,200}\s-[up]\s{0,9}[^\s$]",
    # A password's hash, and the tokens that start with their issuer's mark.
    r"\$(?:[156y]|2[aby])\$\S{6}|\b(?:gh[opsu]_|github_pat_|glpat-|xox[abp]-|AKIA)\w{8}",
    # IBM's logging agent takes its API key as `-k`.
    r"post-config\.sh",
)
_HOLDS_A_SECRET = re.compile("|".join(_SIGNS_OF_A_SECRET), re.IGNORECASE)


@dataclass(frozen=True)
class Text:
    """User data, which gets a file of its own."""

    content: str


@dataclass(frozen=True)
class Secret:
    """A value that is not copied. The program reads it from the stack's config."""

    fingerprint: str
    is_text: bool = True


@dataclass(frozen=True)
class Association:
    """A floating IP on a port that Nova made, and that a ComputeGroup therefore does not know."""

    node: str
    address: str
    network_id: str


@dataclass
class ComponentDraft:
    """One component, or one machine on its way into one."""

    kind: str
    name: str
    args: Args
    taken: list[Found]
    """The machine comes first."""
    notes: list[str] = field(default_factory=list)
    by_member: dict[Path, object] = field(default_factory=dict)
    """What goes into the arguments at these paths, without making it differ from the other machines of its group."""
    additions: dict[str, list[object]] = field(default_factory=dict)
    """The same, for entries of lists."""
    associations: list[Association] = field(default_factory=list)
    """They are declared after the component."""


@dataclass
class Selection:
    """What has been selected from the source state so far."""

    source_state: SourceState
    project: str
    drafts: list[ComponentDraft] = field(default_factory=list)
    taken: set[Found] = field(default_factory=set)
    reasons: dict[Found, str] = field(default_factory=dict)
    _uses: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, draft: ComponentDraft) -> None:
        draft.name = self.unique("component", draft.name)
        self.drafts.append(draft)
        self.taken.update(draft.taken)

    def unique(self, scope: str, text: str, longest: int = 50) -> str:
        """A name that every cloud takes, and that is new in its scope."""
        name = stem = label(text, longest)
        while self._uses[scope, name]:
            self._uses[scope, stem] += 1
            name = f"{stem}-{self._uses[scope, stem]}"
        self._uses[scope, name] += 1
        return name

    def each(self, machines: Iterable[Found], read: Callable[[Found], ComponentDraft]) -> list[ComponentDraft]:
        """The drafts of those that fit and are still free. The rest get their reason."""
        drafts = []
        for found in (machine for machine in machines if machine not in self.taken):
            try:
                if found.flaw:
                    raise Unfit(found.flaw)
                drafts.append(read(found))
            except Unfit as reason:
                self.reasons[found] = str(reason)
        return drafts


def label(text: str, longest: int = 50) -> str:
    clean = re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")
    return (clean if clean[:1].isalpha() else f"m-{clean}")[:longest].rstrip("-")


def group_name(found: Found) -> str:
    """A module's own name for a resource, such as `this`, says less than the name of the module."""
    words = [word for name, key in found.module[-1:] for word in (name, key)]
    return "-".join(filter(None, words)) or found.name


def grouped(singles: Iterable[ComponentDraft]) -> Iterator[ComponentDraft]:
    """Machines share a component if one block of the old program made them, and they are alike."""
    groups: dict[object, list[ComponentDraft]] = defaultdict(list)
    for single in singles:
        machine = single.taken[0]
        groups[machine.module, machine.name, machine.provider, machine.region, signature(single.args)].append(single)
    return map(joined, groups.values())


def signature(args: Args) -> str:
    return json.dumps(args, sort_keys=True, default=repr)


def joined(singles: Sequence[ComponentDraft]) -> ComponentDraft:
    first = singles[0]
    args: Any = mapped(lambda _, leaf: leaf, first.args)
    for path, value in (entry for single in singles for entry in single.by_member.items() if entry[1] is not None):
        holder = args
        for step in path[:-1]:
            holder = holder[step] if isinstance(step, int) else holder.setdefault(step, {})
        holder[path[-1]] = value
    for argument in dict.fromkeys(argument for single in singles for argument in single.additions):
        entries = {repr(entry): entry for single in singles for entry in single.additions.get(argument, ())}
        args[argument] = list(entries.values())
    notes = dict.fromkeys(note for single in singles for note in single.notes)
    taken = [one for single in singles for one in single.taken]
    associations = [one for single in singles for one in single.associations]
    return ComponentDraft(first.kind, first.name, args, taken, list(notes), associations=associations)


def names(pairs: Iterable[tuple[str, Found]]) -> dict[Path, object]:
    """Entries of the `names` argument, for resources that are not named as the component would name them."""
    return {("names", ours): theirs for ours, found in pairs if (theirs := found.text("name")) not in ("", ours)}


def user_data(content: str | None) -> Text | Secret | None:
    """A state marks only the secrets that a variable declared as such, so the text itself is looked at too."""
    if not content:
        return None
    return secret(content) if content == SECRET or _HOLDS_A_SECRET.search(content) else Text(content)


def secret(content: str) -> Secret:
    masked = content if isinstance(content, Masked) else Masked(content)
    return Secret(masked.fingerprint, isinstance(masked.value, str | None))


def metadata(entries: Mapping[str, str]) -> dict[str, object]:
    def is_secret(key: str, value: str) -> bool:
        is_named_so = re.search(_SECRET_WORD, key, re.IGNORECASE) and value not in ("", "true", "false")
        return bool(value == SECRET or is_named_so or _HOLDS_A_SECRET.search(str(value)))

    return {key: secret(value) if is_secret(key, value) else value for key, value in entries.items()}


def intents(found: Found, facts: ResourceType, usual: Mapping[str, Intent], texts: Mapping[str, object]) -> Args:
    """What the provider does today, unless the old program's options say otherwise, or may.

    `texts` has the user data by aspect. One that is not copied is ignored, so that a slip in setting it costs nothing.
    """
    chosen = {}
    for aspect, intent in usual.items():
        carriers, options = facts.aspects[aspect].find(found.values), found.options or Options()
        wipes = intent is Intent.REPLACE or Effect.REBUILD in map(facts.effect_at, carriers)
        may_be_ignored = found.options is None and facts.kind == "machine" and wipes
        if may_be_ignored or isinstance(texts.get(aspect), Secret) or any(map(options.ignores, carriers)):
            intent = Intent.IGNORE
        elif Intent.REPLACE in map(options.stamped, carriers):
            intent = Intent.REPLACE
        chosen[aspect] = intent.value
    return chosen


def inputs(found: Found, facts: ResourceType, is_wanted: Callable[[Path, object], bool]) -> Args:
    """The wanted fields as arguments, under Python's names."""

    def kept(value: object, at: Path) -> object:
        if at and facts.field_at(at):
            return value if value not in (None, "", [], {}) and is_wanted(at, value) else None
        if value == SECRET and facts.fields_at(at):
            raise Unfit(f"its {paths.snake(paths.show(at))} block is secret, so its fields cannot be copied")
        members = {key: kept(member, (*at, key)) for key, member in paths.children(value).items()}
        if isinstance(value, list):
            return [member or {} for member in members.values()] if any(members.values()) else None
        return {paths.snake(key): member for key, member in members.items() if member is not None} or None

    return dict(paths.children(kept(dict(found.values), ())))


def leftovers(
    found: Found,
    facts: ResourceType,
    owned: Collection[str],
    usual: Mapping[str, object] = {},
    chosen: Collection[str] = (),
) -> Args:
    """For `instance_args`. `usual` has values that need no saying, and `chosen` the computed inputs that do."""
    taken = [paths.parse(text) for text in owned]

    def is_wanted(path: Path, value: object) -> bool:
        text, [leaf] = paths.show(paths.general(path)), facts.fields_at(path)
        is_computed = leaf.sticky and text not in chosen and text not in usual
        is_said = value != usual[text] if text in usual else bool(value)
        return is_said and not (is_computed or leaf.opaque or any(paths.overlap(path, own) for own in taken))

    return inputs(found, facts, is_wanted)
