import email
import hashlib

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pulumi_onchange.component import formats
from pulumi_onchange.component.user_data import UserDataError, normalise, prepare
from pulumi_onchange.gcp import metadata
from pulumi_onchange.openstack.cloud_config import additional, overlaps, render
from tests.samples import CLOUD_CONFIG

FQDN = "hpc-n0.hpc.internal"
OWN = f"#cloud-config\nfqdn: {FQDN}\n"
SCRIPT = "#!/bin/sh\necho 'a: [b'\n"
MIME = 'Content-Type: multipart/mixed; boundary="b"\n\n--b\nContent-Type: text/x-shellscript\n\n#!/bin/sh\n--b--\n'


def parts(text):
    leaves = (part for part in email.message_from_string(text).walk() if not part.is_multipart())
    return [part.get_payload(decode=True).decode() for part in leaves]


def test_golden_bytes():
    """These never change: other bytes would replace every deployed machine."""
    assert render(FQDN, None, None, False) == render(FQDN, "", additional("", {}), False) == OWN
    assert render("no", None, None, False) == '#cloud-config\nfqdn: "no"\n'
    assert render(FQDN, CLOUD_CONFIG, None, False) == f"{OWN}packages: [git]\n"
    added = additional("timezone: ${zone}\nruncmd: ['echo ${HOME}']", {"zone": "UTC"})
    assert (
        render(FQDN, CLOUD_CONFIG, added, False) == f"{OWN}timezone: UTC\nruncmd: ['echo ${{HOME}}']\npackages: [git]\n"
    )
    boundary = "onchange-" + hashlib.sha256((OWN + SCRIPT).encode()).hexdigest()[:24]
    assert render(FQDN, SCRIPT, None, False) == (
        f'Content-Type: multipart/mixed; boundary="{boundary}"\nMIME-Version: 1.0\n\n'
        f'--{boundary}\nContent-Type: text/cloud-config; charset="utf-8"\n\n{OWN}\n'
        f'--{boundary}\nContent-Type: text/x-shellscript; charset="utf-8"\n\n{SCRIPT}\n--{boundary}--\n'
    )
    assert prepare("\ufeff\r\n#Cloud-Config \r\npackages: [git]\r\n \r\n", None) == CLOUD_CONFIG
    assert metadata.render({}, "date", False) == {"managed-by": "pulumi-onchange", "startup-script": "date\n"}


@given(
    st.lists(st.text("ab #:é", max_size=5), max_size=5),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(0, 3),
)
def test_any_checkout_gives_the_same_bytes(lines, bom, newline, blank_lines):
    clean = normalise("\n".join(lines))
    assert normalise(bom + newline.join(lines) + newline * blank_lines) == clean == normalise(clean)


def test_exact_mode_checks_the_text_and_keeps_its_bytes():
    text = "\ufeff#cloud-config\r\npackages: [git]  \r\n\r\n"
    assert render(FQDN, text, None, exact=True) == text
    with pytest.raises(UserDataError):
        prepare(text + "]", None, exact=True)


@pytest.mark.parametrize(
    "text",
    [
        SCRIPT,
        "#!/bin/sh\necho Grüße 🚀\n",
        "## template: jinja\n#cloud-config\nhostname: {{ v1.x }}\n",
        "#include\nfile\n",
    ]
    + [f"#cloud-config\n{body}\n" for body in ("{packages: [git]}", "---\npackages: [git]", "  packages: [git]")],
)
def test_what_cannot_be_joined_passes_through_whole(text):
    assert prepare(text, None) == text
    assert parts(render(FQDN, text, None, False)) == [OWN, text]


def test_a_mime_message_passes_through_whole():
    assert prepare(MIME, None) == MIME
    assert parts(render(FQDN, MIME, None, False)) == [OWN, "#!/bin/sh"]


@given(
    st.dictionaries(st.text("abc", min_size=1), st.text(max_size=9) | st.lists(st.integers(), max_size=2), min_size=1)
)
def test_joined_cloud_config_means_what_its_parts_mean(settings):
    text = "#cloud-config\n" + yaml.safe_dump(settings)
    assert yaml.safe_load(render(FQDN, text, None, False)) == settings | {"fqdn": FQDN}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("#cloud-config\npassword: hunter2\n\tusers: []\n", "line 3, column 1"),
        ("#cloud-config\npassword: *hunter2\n", "line 2, column 11"),
        ("#cloud-config\npassword: !hunter2 x\n", "line 2, column 11"),
        ("#cloud-config\npassword: hunter2\x00\n", "line 2, column 18"),
        ("#cloud-config\nruncmd: [a]\nruncmd: [b]\n", "line 3, column 1: this key is already"),
        ("#cloud-config\n# note\n- hunter2\n", "mapping at the top"),
        ("#cloud-config\na: " + "[" * 5000, "more than 50 levels"),
        (
            "#cloud-config\nk0: &k0 [a]\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(40)),
            "200,000",
        ),
        ("# cloud-config\nsomething: 1\n", "first line #cloud-config"),
        ("# Our users\n#cloud-config\nusers: []\n", "first line #cloud-config"),
        ("runcmd:\n  - hunter2\n", "first line #cloud-config"),
        ("growpart: {mode: auto}\n", "first line #cloud-config"),
        ("#cloud-config password: hunter2 runcmd: [a]\n", "where they are a comment"),
        ("#cloud-config\npassword: !hunter2'x\n", "line 2, column 11"),
        ("#cloud-config\npassword: !!bool hunter2\n", "put it in quotes"),
        ("#cloud-config\na: 1\n---\nb: 2\n", "line 3, column 1: found another document"),
    ],
    ids=range(16),
)
def test_bad_text_is_refused_with_its_place_and_never_quoted(text, words):
    with pytest.raises(UserDataError) as refusal:
        prepare(text, None)
    assert words in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


def test_the_limit_counts_bytes():
    assert prepare("é" * 4, 9)
    with pytest.raises(UserDataError, match="is 11 bytes"):
        prepare("é" * 5, 9)


@pytest.mark.parametrize(
    "text",
    [
        "#cloud-config-archive\n- type: text/cloud-config\n  content: |\n    runcmd: [one]\n",
        'Content-Type: multipart/mixed; boundary="b"\n\n--b\nContent-Type: text/cloud-config\n\nruncmd: [one]\n--b--\n',
        "## template: jinja\n#cloud-config\nruncmd: ['{{ v1.x }}']\n",
    ],
)
def test_a_key_that_two_parts_set_is_named(text):
    assert overlaps(text, additional("runcmd: [two]\ntimezone: UTC", {})) == ["runcmd"]
    assert overlaps(text, additional("timezone: UTC", {})) == []


@pytest.mark.parametrize(
    "first", ["/bin/sh", "/bin/bash -euo pipefail", "/usr/bin/env -S bash -e", "/usr/bin/env -S uv run", " /bin/sh -x"]
)
def test_an_interpreters_own_arguments_are_not_taken_for_a_folded_script(first):
    assert not formats.is_folded(f"#!{first}\ndate\n")
    assert formats.is_folded(f"#!{first} apt-get update\n")
