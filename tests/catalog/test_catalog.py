import subprocess
import sys

import pytest

from conformance.providers import sdk
from pulumi_onchange import catalog
from pulumi_onchange.common import paths

TYPES = catalog.builtin()
WITH_SDK = [
    token for token, known in TYPES.items() if token.startswith(("aws:", "gcp:", "openstack:")) and not known.partial
]


@pytest.mark.parametrize("token", WITH_SDK)
def test_the_catalog_has_every_input_of_the_installed_sdk(token):
    inputs, known = set(sdk.inputs(token)), TYPES[token]
    missing = inputs - set(known.fields) - set(map(paths.parse, known.outputs))
    assert sorted(map(paths.show, missing)) == [], "docs/reference/catalog.md says how to add them"
    assert set(known.fields) <= inputs


def test_the_unsent_aspect_of_a_pool_covers_what_is_never_sent_and_nothing_that_changes_in_place():
    pool = TYPES["gcp:container/nodePool:NodePool"]
    carriers = [paths.parse(carrier.path) for carrier in pool.aspects["unsent"].carriers]
    covered = {path for path in pool.fields if any(paths.contains(carrier, path) for carrier in carriers)}
    assert {path for path, field in pool.fields.items() if field.dropped == "unsent"} <= covered
    assert {pool.fields[path].effect for path in covered} == {"none", "replace"}


def test_the_catalog_the_rules_and_the_review_import_no_sdk():
    script = (
        "import sys, pulumi_onchange.cli, pulumi_onchange.policy.config, pulumi_onchange.explain;"
        "print([name for name in sys.modules if name.startswith('pulumi') and 'onchange' not in name])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_our_ignores_have_no_wildcard():
    """The bridge's filter takes one literally, and in a set it misses an entry that moves."""
    for known in TYPES.values():
        ignored = [path for aspect in known.aspects.values() for path in aspect.ignore_paths]
        ignored += [*known.always_ignore, *known.guarded, *known.unread, *known.held_on_import]
        assert not [path for path in ignored if "*" in path]
