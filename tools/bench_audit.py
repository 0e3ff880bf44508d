"""Part of `make bench`: an audit of 200 states of 500 resources, against only parsing them."""

import json
import os
import sys
import tempfile
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from .timing import compare, measure

STATES, RESOURCES, GOAL = 200, 500, 4
_DEPLOYED = Path(__file__).parent.parent / "tests" / "release" / "states" / "0.1.0"
_PARSE = "import json, sys\nfor file in sys.argv[1:]:\n    json.load(open(file, 'rb'))"


def write_states(folder: Path, indent: int | None = 4) -> list[Path]:
    """Copies of the resources that the example stacks deployed. Every other copy is raw, and so has findings."""
    states = (_DEPLOYED / f"{config.suffixes[0][1:]}.json" for config in sorted(_DEPLOYED.glob("Pulumi.*.yaml")))
    deployed = (json.loads(file.read_bytes())["deployment"]["resources"] for file in states)
    samples = [resource for resources in deployed for resource in resources if resource.get("provider")]
    files = []
    for stack in range(STATES):
        resources = []
        for number, sample in enumerate(islice(cycle(samples), RESOURCES)):
            is_raw = number // len(samples) % 2
            types = sample["type"] if is_raw else sample["urn"].split("::")[2]
            copy = sample | {"urn": f"urn:pulumi:stack-{stack}::fleet::{types}::resource-{number}"}
            # A key of its own for each stack, so that no stack is a copy of another.
            copy["inputs"] = sample["inputs"] | {
                key: {**sample["inputs"][key], f"team-{stack}": str(number)}
                for key in ("metadata", "labels")
                if key in sample["inputs"]
            }
            resources.append(copy | {"ignoreChanges": [], "replaceOnChanges": []} if is_raw else copy)
        files.append(folder / f"stack-{stack}.json")
        files[-1].write_text(json.dumps({"version": 3, "deployment": {"resources": resources}}, indent=indent))
    return files


def main() -> None:
    onchange = Path(sys.executable).with_name("onchange")
    with tempfile.TemporaryDirectory() as folder:
        files = write_states(Path(folder))
        run = partial(measure, cwd=Path(folder), env=os.environ)
        compare(
            f"Audit of {STATES} states of {RESOURCES} resources",
            GOAL,
            partial(run, onchange, "audit", "--format=json", *files, status=1),
            partial(run, sys.executable, "-c", _PARSE, *files),
        )


if __name__ == "__main__":
    main()
