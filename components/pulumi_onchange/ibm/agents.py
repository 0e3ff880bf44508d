"""The scripts that install IBM's logging and monitoring agents. These bytes are frozen, like all user data."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any, NotRequired, TypedDict

from pulumi import Input

from ..common.problems import Problem, check_keys

_LOGGING_PACKAGES = "https://logs-router-agent-install-packages.s3.us.cloud-object-storage.appdomain.cloud"
_MONITORING_INSTALLER = "https://ibm.biz/install-sysdig-agent"
_CREDENTIALS = {"IAMAPIKey": ("-k", "logging_api_key"), "VSITrustedProfile": ("-d", "logging_trusted_profile_id")}
# The guest picks its own package, so that no image has to be looked up.
_LOGGING = """\
#!/bin/sh
set -eu
. /etc/os-release
case "$ID-$VERSION_ID" in
  ubuntu-20*) package=ubuntu20-{version}.deb ;;
  debian-11*) package=deb11-{version}.deb ;;
  ubuntu-*|debian-*) package={version}.deb ;;
  *-8*) package=rhel8-{version}.rpm ;;
  *) package={version}.rpm ;;
esac
cd "$(mktemp -d)"
curl --retry 5 -fsSL -o "$package" "{packages}/logs-router-agent-$package"
case "$package" in *.deb) dpkg -i "$package" ;; *) rpm -i "$package" ;; esac
/opt/fluent-bit/bin/post-config.sh {flags}
"""
_MONITORING = """\
#!/bin/sh
set -eu
apt-get -y install "linux-headers-$(uname -r)" || yum -y install "kernel-devel-$(uname -r)" || true
cd "$(mktemp -d)"
curl --retry 5 -fsSL -o install {installer}
bash install {flags}
"""


class VsiAgents(TypedDict):
    """IBM's agents, which are installed at the first boot. They are a part of the user data."""

    install_logging_agent: NotRequired[bool]
    """Send logs to IBM Cloud Logs."""
    logging_target_host: NotRequired[Input[str]]
    """Its ingestion endpoint."""
    logging_target_port: NotRequired[Input[int]]
    """Default: 443."""
    logging_target_path: NotRequired[Input[str]]
    """Default: /logs/v1/singles."""
    logging_auth_mode: NotRequired[str]
    """IAMAPIKey (default) or VSITrustedProfile."""
    logging_api_key: NotRequired[Input[str]]
    """For IAMAPIKey. Give it as a secret."""
    logging_trusted_profile_id: NotRequired[Input[str]]
    """For VSITrustedProfile."""
    logging_use_private_endpoint: NotRequired[Input[bool]]
    """Whether it reaches IAM privately. Default: true."""
    logging_secure_access_enabled: NotRequired[Input[bool]]
    """Whether the VPC reaches IBM Cloud Logs through a private endpoint gateway."""
    logging_application_name: NotRequired[Input[str]]
    """The application that the logs are filed under."""
    logging_subsystem_name: NotRequired[Input[str]]
    """The subsystem that the logs are filed under."""
    logging_agent_version: NotRequired[Input[str]]
    """Default: 1.8.1."""
    install_monitoring_agent: NotRequired[bool]
    """Send metrics to IBM Cloud Monitoring."""
    monitoring_access_key: NotRequired[Input[str]]
    """Give it as a secret."""
    monitoring_collector_endpoint: NotRequired[Input[str]]
    """Such as ingest.eu-de.monitoring.cloud.ibm.com."""
    monitoring_collector_port: NotRequired[Input[int]]
    """Default: 6443."""
    monitoring_tags: NotRequired[Input[list[Input[str]]]]
    """Each as `name:value`."""
    monitoring_agent_version: NotRequired[Input[str]]
    """Default: 14.6.2."""


def settings(args: Mapping[str, object]) -> dict[str, object]:
    """Those of the agents that are to be installed."""
    wanted = tuple(agent for agent in ("logging", "monitoring") if args.get(f"install_{agent}_agent"))
    return {key: value for key, value in args.items() if key.removeprefix("install_").startswith(wanted)}


def scripts(given: Mapping[str, Any]) -> list[str]:
    known = {key: value for key, value in given.items() if value is not None}
    writers = {"install_logging_agent": _logging, "install_monitoring_agent": _monitoring}
    return [write(known) for flag, write in writers.items() if known.get(flag)]


def check(args: Mapping[str, Any]) -> Iterator[Problem]:
    mode = args.get("logging_auth_mode", "IAMAPIKey")
    yield from check_keys("logging_auth_mode", [mode], _CREDENTIALS, "mode")
    needs = {
        "install_logging_agent": ("logging_target_host", *_CREDENTIALS.get(mode, ())[1:]),
        "install_monitoring_agent": ("monitoring_access_key", "monitoring_collector_endpoint"),
    }
    for flag in filter(args.get, needs):
        yield from (Problem(key, f"is needed with {flag}.") for key in needs[flag] if not args.get(key))
        if args.get("user_data_exact"):
            yield Problem(flag, "cannot be used with user_data_exact. Remove that, or install the agent in user_data.")


def _logging(given: Mapping[str, Any]) -> str:
    mode = given.get("logging_auth_mode", "IAMAPIKey")
    flag, credential = _CREDENTIALS.get(mode, _CREDENTIALS["IAMAPIKey"])
    flags = {
        "-h": given.get("logging_target_host"),
        "-p": given.get("logging_target_port", 443),
        "-t": given.get("logging_target_path", "/logs/v1/singles"),
        "-a": mode,
        flag: given.get(credential),
        "-i": "PrivateProduction" if given.get("logging_use_private_endpoint", True) else "Production",
        "-s": "true" if given.get("logging_secure_access_enabled") else "false",
        "--application-name": given.get("logging_application_name"),
        "--subsystem-name": given.get("logging_subsystem_name"),
    }
    version = shlex.quote(given.get("logging_agent_version", "1.8.1"))
    return _LOGGING.format(version=version, packages=_LOGGING_PACKAGES, flags=_words(flags))


def _monitoring(given: Mapping[str, Any]) -> str:
    collector = given.get("monitoring_collector_endpoint", "")
    scans = r"host_scanner:\n  enabled: true\n  scan_on_start: true\nkspm_analyzer:\n  enabled: true"
    flags = {
        "--access_key": given.get("monitoring_access_key"),
        "--collector": collector,
        "--collector_port": given.get("monitoring_collector_port", 6443),
        "--secure": "true",
        "--tags": ",".join(given.get("monitoring_tags", ())) or None,
        "--additional_conf": rf"sysdig_api_endpoint: {collector.partition('.')[2]}\n{scans}",
        "--version": given.get("monitoring_agent_version", "14.6.2"),
    }
    return _MONITORING.format(installer=_MONITORING_INSTALLER, flags=_words(flags))


def _words(flags: Mapping[str, object]) -> str:
    return shlex.join(word for flag, value in flags.items() if value is not None for word in (flag, str(value)))
