"""Reads component arguments from the stack's config."""

from typing import Any

import pulumi
from pulumi.runtime.config import is_config_secret

_MAY_BE_SECRET = ("user_data", "additional_cloud_config", "startup_script", "user_metadata", "metadata")
config = pulumi.Config()


def with_secrets(args: Any, *keys: str) -> Any:
    """Pulumi hands a config object over in the clear, so text from one with a secret in it is marked again."""
    if not any(is_config_secret(config.full_key(key)) for key in keys):
        return args
    return args | {key: pulumi.Output.secret(args[key]) for key in _MAY_BE_SECRET if args.get(key)}


def each(key: str) -> dict[str, Any]:
    """The arguments of each component under a config key, by name."""
    return {name: with_secrets(args, key) for name, args in config.require_object(key).items()}
