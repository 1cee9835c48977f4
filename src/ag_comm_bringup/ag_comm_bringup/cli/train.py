"""ag-comm train"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from ag_comm_bringup.cli import options

if TYPE_CHECKING:
    from ag_comm_agents.training.training_spec import TrainingSpec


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
    from ag_comm_agents.storage.policy_file import POLICY_NAME
    from ag_comm_agents.training.training_spec import CHECKPOINT_NAME, read_record
    from ag_comm_bringup.cli import console
    from ag_comm_sim.support.files import require_unused
    from ag_comm_sim.support.interrupts import deferred_interrupts

    if not resume:
        require_unused(out, "add --resume to go on with it, or choose another folder", folder=True)
    earlier = read_record(out).job if (out / CHECKPOINT_NAME).exists() else None
    if earlier is None:
        require_unused(
            out / POLICY_NAME, "there is no checkpoint to resume, so choose another folder"
        )
    limit = {"budget": budget, "updates": updates, "env_steps": env_steps}
    job = _job(
        earlier, scenario, overrides or [], limit, algo=algo, seed=seed, start_from=start_from
    )

    from ag_comm_agents.training.trainer import Training

    training = Training(job, out, device)
    with deferred_interrupts() as interrupted, console.progress(f"Training {job.algo}") as show:

        def stop(_: Training) -> bool:
            scores = [
                f"{name} {value:,.0f}"
                for name, value in training.latest.items()
                if "loss/" not in name
            ]
            show(training.progress, ", ".join([f"{training.updates:,} updates", *scores[:2]]))
            return interrupted()

        training.run(stop)
    if training.progress < 1:
        console.say(
            f"Stopped at update {training.updates:,}. Go on with: ag-comm train --out {out} --resume"
        )
        raise Exit(130)
    if as_json:
        print(json.dumps({"policy": str(out / POLICY_NAME), **training.counts}, indent=2))
    else:
        print(
            f"Trained for {training.updates:,} updates in {training.seconds:.0f} s: {out / POLICY_NAME}"
        )
        console.say(f"Next: ag-comm eval --policy {out} --policy planner")


def _job(
    earlier: "TrainingSpec | None",
    scenario: str | None,
    overrides: list[str],
    limit: dict[str, Any],
    **given: Any,
) -> "TrainingSpec":
    """What the command line gives, over what a resumed run had."""
    from ag_comm_agents.catalogue import is_class_name
    from ag_comm_agents.training.training_spec import TrainingSpec
    from ag_comm_sim.scenario_files import load_scenario
    from ag_comm_sim.settings import override, validate
    from ag_comm_sim.support.errors import InputError

    # A file never picks code to run.
    if earlier and is_class_name(earlier.algo) and given["algo"] is None:
        raise InputError(
            f"this run used your own learner; name it again with --algo {earlier.algo}"
        )
    tree = (earlier or TrainingSpec()).model_dump() | {
        key: value for key, value in given.items() if value is not None
    }
    own = [each.strip() for each in overrides if each.strip().startswith("algo.")]
    others = [each for each in overrides if each.strip() not in own]
    source = scenario or (earlier.scenario.model_dump_json() if earlier else "paper")
    tree["scenario"] = load_scenario(source, others)
    if not (earlier or given["algo"]):
        tree["algo"] = tree["scenario"].direction.learner
    tree["settings"] = override({"algo": tree["settings"]}, own)["algo"]
    if any(value is not None for value in limit.values()):
        tree["limit"] = limit
    return validate(TrainingSpec, tree, "train")
