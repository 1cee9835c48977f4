"""Arguments that several subcommands take."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

POLICY_HELP = "A shipped name, baseline, policy file, training folder or module:Class. The default suits the scenario."

Scenario = Annotated[
    str,
    Argument(
        metavar="[SCENARIO]", help="A shipped name, a YAML file, or a run or training folder."
    ),
]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a key, as in users.count=20. Repeatable."),
]
Seed = Annotated[
    int,
    Option(min=0, max=2**63 - 1, metavar="N", help="Seeds the users' places, paths and choices."),
]
Trace = Annotated[
    Path | None, Option(metavar="F.npz", help="Save every slot's positions, access and bits.")
]
Workers = Annotated[
    int | None, Option(min=1, metavar="N", help="Local processes.  [default: one a core]")
]
Cell = Annotated[
    float | None,
    Option(metavar="METRES", help="The width of the map's cells.  [default: to suit the field]"),
]
Force = Annotated[bool, Option("--force", help="Replace the file if it exists.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]


def with_run_options(command: Callable[..., None], model: str, wanted: bool) -> Callable[..., None]:
    """`command`, with a flag for each field of a model in `run_options` in place of its `**` argument.

    The flags are made only if `wanted`, since the models take longer to import than help to print.
    """

    @wraps(command)
    def call(**values: object) -> None:
        command(**values)

    scenario_or_bag, *others, _ = inspect.signature(command).parameters.values()
    parameters = [scenario_or_bag, *(_flags(model) if wanted else ()), *others]
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {each.name: each.annotation for each in parameters}
    return call


def _flags(model: str) -> list[inspect.Parameter]:
    """Values stay text, for the model to check. `deadline_s` is --deadline, and a list repeats its flag."""
    from ag_comm_sim import run_options

    flags = []
    for name, field in getattr(run_options, model).model_fields.items():
        is_switch = field.annotation is bool
        default = "" if is_switch else run_options.default_text(field)
        option = Option(
            f"--{name.removesuffix('_s').replace('_', '-')}",
            metavar=field.title,
            help=field.description + (f"  [default: {default}]" if default else ""),
        )
        kind = bool if is_switch else (list[str] if field.default == () else str) | None
        flags.append(
            inspect.Parameter(
                name,
                inspect.Parameter.POSITIONAL_OR_KEYWORD,
                default=False if is_switch else None,
                annotation=Annotated[kind, option],
            )
        )
    return flags


def given(typed: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value for name, value in typed.items() if value is not None}
