"""Arguments that several subcommands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

POLICY_HELP = "A shipped name, baseline, policy file, training folder or module:Class. The default suits the scenario."

Scenario = Annotated[str, Argument(metavar="[SCENARIO]", help="A shipped name or a YAML file.")]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a key, as in users.count=20. Repeatable."),
]
Seed = Annotated[
    int,
    Option(min=0, max=2**63 - 1, metavar="N", help="Seeds the users' places, paths and choices."),
]
Rate = Annotated[str, Option(metavar="FACTOR|max", help="Simulated seconds per second.")]
Namespace = Annotated[str, Option(help="The ROS namespace, so that runs can share a network.")]
Trace = Annotated[
    Path | None, Option(metavar="F.npz", help="Save every slot's positions, access and bits.")
]
Workers = Annotated[
    int | None, Option(min=1, metavar="N", help="Local processes.  [default: one a core]")
]
Force = Annotated[bool, Option("--force", help="Replace the file if it exists.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
