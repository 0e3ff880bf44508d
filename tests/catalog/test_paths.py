from hypothesis import given
from hypothesis import strategies as st

from pulumi_onchange.common import paths
from pulumi_onchange.sandbox.planning import apply

KEYS = st.text('ab-_.[]" ', min_size=1, max_size=4)
TREES = st.dictionaries(
    st.sampled_from("abc"),
    st.recursive(
        st.integers(1, 3),
        lambda inner: (
            st.lists(inner, min_size=1, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, min_size=1)
        ),
        max_leaves=8,
    ),
)


@given(KEYS, st.lists(KEYS | st.integers(0, 9) | st.just("*"), max_size=4))
def test_a_path_is_read_back_as_it_was_shown(first, rest):
    assert paths.parse(paths.show((first, *rest))) == (first, *rest)
    assert paths.parse(paths.portable((first, *rest))) == (first, *rest)


def test_paths_are_read_as_the_engine_reads_them():
    assert paths.portable(("disks", 0, "labels", "ssh-keys")) == 'disks[0].labels["ssh-keys"]'
    assert paths.parse('metadata.["a.b"]') == paths.parse('metadata["a.b"]') == ("metadata", "a.b")
    assert [paths.parse(text) for text in (".a", "a.", "a['b']")] == [(".a",), ("a.",), ("a['b']",)]


@given(TREES, TREES)
def test_the_differences_turn_one_tree_into_the_other(old, new):
    edits = [(path, value) for path, _, value in paths.differences(old, new) if path]
    assert apply(old, edits) == new


def test_absent_equals_empty_and_the_bridges_own_keys_do_not_count():
    assert not list(paths.differences({"a": False, "b": [], "__defaults": ["name"]}, {"c": ""}))


def test_wildcards_select_and_contain():
    inputs = {"disks": [{"id": "a"}, {}, {"id": "c"}]}
    pattern = paths.parse("disks[*].id")
    assert list(paths.select(inputs, pattern)) == [(("disks", 0, "id"), "a"), (("disks", 2, "id"), "c")]
    assert paths.contains(pattern, ("disks", 2, "id"))
    assert not paths.contains(pattern, ("disks",))
