"""Rules about inputs that cannot stand as they are given."""

from collections.abc import Iterator

from ...catalog.model import ResourceType
from ...common.paths import show
from ...common.words import Intent
from ..findings import Finding, ignoring
from ..subject import Subject


def cloud_owned(it: Subject, facts: ResourceType) -> Iterator[Finding]:
    for path, selector in it.find(facts.cloud_owned):
        if it.intent(path) not in (Intent.IGNORE, Intent.IN_PLACE):
            reason = f": {selector.why}" if selector.why else ""
            yield Finding(f"the cloud owns {show(path)}{reason}.", [f"Add {ignoring(path)}"])


def script_given_twice(it: Subject, _: ResourceType) -> Iterator[Finding]:
    given = [show(path) for aspect, path in it.carriers if aspect == "startup_script"]
    if len(given) > 1:
        text = f"it has both {' and '.join(given)}, which previews cleanly and then fails."
        yield Finding(text, [f"Remove {given[0]}."])
