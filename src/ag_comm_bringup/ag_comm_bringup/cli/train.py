"""ag-comm train"""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ag_comm_bringup.cli import options


def train(
    out: Annotated[
        Path, Option(metavar="DIR", help="The folder for the policy, checkpoint and logs.")
    ],
    scenario: Annotated[
        str | None,
        Argument(metavar="[SCENARIO]", help="A shipped name or a YAML file.  [default: paper]"),
    ] = None,
    algo: Annotated[
        str | None,
        Option(
            metavar="A",
            help="A learner, or module:Class.  [default: pmaddpg, or dpg for an uplink]",
        ),
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Seeds weights and experience.  [default: 0]")
    ] = None,
    budget: Annotated[
        float | None, Option(metavar="SECONDS", help="Stop after this long.  [default: 120]")
    ] = None,
    updates: Annotated[
        int | None, Option(metavar="N", help="Stop after this many updates; repeatable exactly.")
    ] = None,
    env_steps: Annotated[
        int | None, Option(metavar="N", help="Stop after this many simulated steps.")
    ] = None,
    start_from: Annotated[
        str | None, Option("--from", metavar="P", help="Fine-tune this trained policy.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the folder's checkpoint.")] = False,
    device: Annotated[str, Option(metavar="D", help="cpu, cuda or cuda:N.")] = "cpu",
    overrides: options.Overrides = None,
    as_json: options.Json = False,
) -> None:
    """Train a policy. `--set algo.KEY=VALUE` changes a learner's setting."""
    import ag_comm
    from ag_comm_bringup.cli import console
    from ag_comm_bringup.cli.suggestions import eval_command

    trained = ag_comm.train(
        scenario,
        out=out,
        algo=algo,
        seed=seed,
        budget=budget,
        updates=updates,
        env_steps=env_steps,
        start_from=start_from,
        resume=resume,
        device=device,
        overrides=overrides or (),
        progress=console.TERMINAL,
    )
    if as_json:
        counts = {name: getattr(trained, name) for name in ("updates", "seconds", "env_steps")}
        print(json.dumps({"policy": str(trained.policy), **counts}, indent=2))
    else:
        print(
            f"Trained for {trained.updates:,} updates in {trained.seconds:.0f} s: {trained.policy}"
        )
        console.say(f"Next: {eval_command(trained, scenario, overrides or ())}")
