"""ag-comm run"""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ag_comm_bringup.cli import options

if TYPE_CHECKING:
    from ag_comm_bringup.run.plan import RunPlan


def run(
    scenario: options.Scenario = "paper",
    policy: Annotated[str | None, Option(metavar="P", help=options.POLICY_HELP)] = None,
    seed: options.Seed = 0,
    overrides: options.Overrides = None,
    backend: Annotated[
        str | None,
        Option(
            metavar="kinematic|gazebo|mavlink", help="What flies the UAVs.  [default: kinematic]"
        ),
    ] = None,
    fleet: Annotated[
        Path | None, Option(metavar="FILE", help="Lists the real drones and users.")
    ] = None,
    arm: Annotated[
        bool, Option("--arm", help="Let drones arm and fly. Without it they are only checked.")
    ] = False,
    stand_in: Annotated[
        str | None, Option(metavar="px4|ardupilot", help="Rehearse against simulated autopilots.")
    ] = None,
    onboard: Annotated[
        list[str] | None, Option(metavar="UAV", help="A UAV whose nodes run on its own computer.")
    ] = None,
    gui: Annotated[bool, Option("--gui", help="Open Gazebo's window.")] = False,
    film: Annotated[
        Path | None, Option(metavar="F.gif", help="Render Gazebo's cameras; needs no display.")
    ] = None,
    rate: options.Rate = "1",
    record: Annotated[
        Path | None, Option(metavar="BAG", help="Record every topic to a new rosbag2 folder.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The results' folder.  [default: a new one in runs/]"),
    ] = None,
    trace: options.Trace = None,
    force: options.Force = False,
    namespace: options.Namespace = "",
    without: Annotated[
        list[str] | None,
        Option(metavar="AGENT", help="Leave out a policy node, such as uav_1, for your own."),
    ] = None,
    processes: Annotated[
        bool, Option("--processes", help="Give each node its own process.")
    ] = False,
    users_per_process: Annotated[
        int, Option(metavar="N", help="Move users out to processes of this many.")
    ] = 0,
    paused: Annotated[bool, Option("--paused", help="Pause after the first slot.")] = False,
    deadline: Annotated[
        float, Option(metavar="SECONDS", help="How long to wait for a silent agent.")
    ] = 2.0,
    start_timeout: Annotated[
        float, Option(metavar="SECONDS", help="How long to wait for a node to appear.")
    ] = 30.0,
    report: Annotated[bool, Option(help="End with the picture and the HTML report.")] = True,
    as_json: options.Json = False,
) -> None:
    """Play one episode as a ROS 2 graph."""
    from ag_comm_bringup.cli import console
    from ag_comm_bringup.cli.report import illustrate
    from ag_comm_bringup.results.flight import RESULT_NAME, Flight
    from ag_comm_bringup.run.plan import make_plan
    from ag_comm_sim.episodes.trace import save_trace
    from ag_comm_sim.scenario_files import load_scenario

    console.require_writable(trace, force)
    plan = make_plan(
        scenario=load_scenario(scenario, overrides or ()),
        policy=policy,
        seed=seed,
        backend=backend,
        gui=gui,
        fleet=fleet,
        arm=arm,
        stand_in=stand_in,
        onboard=onboard,
        compact=not processes,
        film=film,
        rate=rate,
        record=record,
        out=out,
        namespace=namespace,
        without=without,
        users_per_process=users_per_process,
        paused=paused,
        deadline_s=deadline,
        start_timeout_s=start_timeout,
    )
    try:
        _play(plan)
    except BaseException:
        if (plan.out / RESULT_NAME).exists():
            console.say(f"What was played is in {plan.out}")
        elif out is None:
            with suppress(OSError):
                plan.out.rmdir()
        raise
    if not (plan.out / RESULT_NAME).exists():
        if out is None:
            plan.out.rmdir()
        dry = plan.backend == "mavlink" and not arm
        console.say(
            "Every check passed, and nothing was armed. Add --arm to fly."
            if dry
            else "No slot was played."
        )
        if as_json:
            print(json.dumps({"status": "checked" if dry else "partial", "slots": 0}))
        return
    flight = Flight.load(plan.out)
    if trace:
        save_trace(trace, flight.trace)
    console.print_flights([flight], as_json, out=str(plan.out))
    if factor := flight.result["realtime_factor"]:
        console.say(f"Played at {factor:.1f} times real time.")
    if record:
        console.say(f"Bag:     {record}")
    if film:
        console.say(
            f"Film:    {film}"
            if film.exists()
            else "Gazebo rendered no frames; it needs EGL (Mesa will do)."
        )
    if report:
        illustrate(flight, plan.out)


def _play(plan: "RunPlan") -> None:
    from ag_comm_bringup.cli import console
    from ag_comm_bringup.run.compose import makers
    from ag_comm_bringup.run.graph import by_process, describe
    from ag_comm_bringup.run.processes import play_as_processes
    from ag_comm_sim.ros.host import host

    nodes, time = describe(plan), plan.scenario.time
    pace = f"at {plan.rate:g} times real time" if plan.rate else "as fast as possible"
    verb = "Checking the drones for" if plan.backend == "mavlink" and not plan.arm else "Playing"
    console.say(
        f"{verb} {time.duration_s:g} s of {plan.policy} with {len(nodes)} ROS nodes, {pace}."
    )
    if len(by_process(nodes)) > 1:
        play_as_processes(plan)
    else:
        with console.progress("Flying") as show:
            host(makers(nodes), watch=lambda world: show(world.slots / time.slots, world.activity))
