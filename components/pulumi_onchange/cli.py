"""The `onchange` command. Each subcommand imports what it needs, so that the review starts fast."""

import codecs
import shlex
import sys
import tempfile
import traceback
from contextlib import ExitStack
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from . import __version__, settings
from .audit.command import audit
from .common.errors import ToolError
from .flags import StrictCommand
from .migrate.command import migrate
from .operate.command import apply, inventory, roll, status
from .pulumi_io import ReadError
from .review.command import review
from .review.comment.command import accepted, comment

app = typer.Typer(
    help=f"pulumi-onchange {__version__}: decide what a change does to a machine, and see it before it happens.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
policy = typer.Typer(help="Export or publish the policy pack.", no_args_is_help=True)
app.command()(review)
app.command()(apply)
app.command()(accepted)
app.command()(comment)
app.command()(status)
app.command()(roll)
app.command()(inventory)
app.command()(audit)
app.command()(migrate)
app.add_typer(policy, name="policy")

_DocsUrl = Annotated[str | None, Option(metavar="URL", help="Where you host the rules page, for findings to link to.")]
_Config = Annotated[Path | None, Option(metavar="FILE", help="Default: the onchange.yaml beside Pulumi.yaml.")]


def _show_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None: ...


@app.command()
def explain(
    type: Annotated[str, Argument(help="A type token, its class name or its Terraform name.")],
    path: Annotated[str | None, Argument(help="An input. Default: all of them.")] = None,
    config: _Config = None,
) -> None:
    """Say what changing a field does, and how we know."""
    from .explain import explain

    print("\n".join(explain(type, path, settings.load(config).catalog)))


@app.command(context_settings={"allow_interspersed_args": False})
def sandbox(
    command: Annotated[list[str], Argument(help="The command, after --.")],
    dir: Annotated[Path | None, Option(help="Where the cloud and state last. Default: a temporary folder.")] = None,
    fail: Annotated[list[str] | None, Option(metavar="FAULT:NAME", help="Fail a resource. Repeatable.")] = None,
    drift: Annotated[
        list[str] | None, Option(metavar="NAME:PATH=VALUE", help="Change a resource first. Repeatable.")
    ] = None,
    delay: Annotated[list[str] | None, Option(metavar="NAME:SECONDS", help="Slow a resource. Repeatable.")] = None,
) -> None:
    """Run a command on the real Pulumi engine, against stand-in clouds."""
    from .sandbox.session import open_sandbox

    with ExitStack() as stack:
        folder = dir or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        box = stack.enter_context(open_sandbox(folder, settings.load().catalog))
        box.arrange(fail or [], drift or [], delay or [])
        exit_status = box.run(command)
    raise typer.Exit(exit_status)


@policy.command()
def export(folder: Path, config: _Config = None, docs_url: _DocsUrl = None) -> None:
    """Write the pack to a folder, for `--policy-pack`."""
    from .policy import bundle

    bundle.export(folder, settings.load(config).catalogs, docs_url=docs_url)
    print(f"Use it with: pulumi up --policy-pack {shlex.quote(str(folder))}")


@policy.command()
def publish(
    organization: Annotated[str | None, Argument(help="Default: Pulumi's.")] = None,
    config: _Config = None,
    pack_version: Annotated[str, Option(help="Pulumi Cloud takes each version once.")] = __version__,
    docs_url: _DocsUrl = None,
) -> None:
    """Publish the pack to Pulumi Cloud."""
    from .policy import bundle

    raise typer.Exit(bundle.publish(organization, settings.load(config).catalogs, pack_version, docs_url))


for _command in (*app.registered_commands, *policy.registered_commands):
    _command.cls = StrictCommand


def main() -> None:
    """Whatever stops a command exits 2, because 1 means that a gate or a rule tripped."""
    if isinstance(sys.stdout, TextIOWrapper):
        codecs.register_error("onchange", _in_ascii)
        sys.stdout.reconfigure(errors="onchange")
    try:
        app()
    except (ToolError, OSError) as error:
        log = error.log if isinstance(error, ReadError) else ""
        print(f"{log}\nerror: {error}".strip(), file=sys.stderr)
    except MemoryError:
        print("error: out of memory.", file=sys.stderr)
    except Exception:
        traceback.print_exc()
    sys.exit(2)


def _in_ascii(error: UnicodeError) -> tuple[str, int]:
    """Stands in for what the terminal's encoding lacks."""
    assert isinstance(error, UnicodeEncodeError)
    missing = error.object[error.start : error.end]
    return "".join({"→": "->", "…": "..."}.get(character, "?") for character in missing), error.end
