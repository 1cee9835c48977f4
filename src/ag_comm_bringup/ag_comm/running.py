"""`ag_comm.run` and `ag_comm.replay`"""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from ag_comm.arguments import Place, as_path, as_typed, folder_with, load_scenario, writable
from ag_comm.progress import SILENT, Progress
from ag_comm.reporting import illustrate
from ag_comm_agents.planning.plan_file import PLAN_NAME
from ag_comm_bringup.results.flight import RESULT_NAME, Flight
from ag_comm_bringup.run.graph import EXECUTABLES, by_process, describe
from ag_comm_bringup.run.plan import RunPlan, make_plan
from ag_comm_bringup.run.processes import play_as_processes
from ag_comm_sim.episodes.trace import save_trace
from ag_comm_sim.run_options import Playback, RunOptions
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.assignments import Overrides
from ag_comm_sim.scenario_files import name_of
from ag_comm_sim.settings import validate
from ag_comm_sim.support.errors import InputError, RunError, suggest


@dataclass(frozen=True)
class Run:
    folder: Path
    flight: Flight | None  # its `result` and `trace`; None if no slot was played
    only_checked: bool  # whether the drones were checked and not armed


class FailedFlight(RunError):
    """Drones flew, and the run failed. The result's `reason` has every drone's fault."""

    def __init__(self, message: str, folder: Path) -> None:
        super().__init__(message)
        self.folder, self.flight = folder, Flight.load(folder)


def run(
    scenario: Scenario | Place = "paper",
    *,
    overrides: Overrides = (),
    trace: Place | None = None,
    force: bool = False,
    report: bool = True,
    progress: Progress = SILENT,
    **options: object,
) -> Run:
    """Play one episode as a ROS 2 graph. `options` are those of `ag_comm_sim.run_options`."""
    for name in options.keys() - RunOptions.model_fields:
        raise InputError(f"run has no option '{name}'; {suggest(name, RunOptions.model_fields)}")
    trace_path = writable(trace, force)
    policy = options.get("policy") or folder_with(scenario, PLAN_NAME)
    if isinstance(policy, Path):
        options["policy"] = as_typed(policy)
    plan = make_plan(
        scenario=load_scenario(scenario, overrides), scenario_name=name_of(scenario), **options
    )
    try:
        _play(plan, progress)
    except BaseException as error:
        if (plan.out / RESULT_NAME).exists():
            progress.say(f"What was played is in {plan.out}")
            if isinstance(error, RunError) and plan.flown_by.has_autopilots:
                raise FailedFlight(str(error), plan.out) from None
        raise
    finally:
        if not options.get("out"):
            with suppress(OSError):  # it stays if anything was written to it
                plan.out.rmdir()
    if not (plan.out / RESULT_NAME).exists():
        return Run(plan.out, None, plan.only_checks)
    flight = Flight.load(plan.out)
    if trace_path:
        save_trace(trace_path, flight.trace)
    if report:
        illustrate(flight, plan.out, progress)
    return Run(plan.out, flight, only_checked=False)


def _play(plan: RunPlan, progress: Progress) -> None:
    from ag_comm_bringup.run.compose import makers
    from ag_comm_sim.nodes.programs import host

    nodes, time = describe(plan), plan.scenario.time
    paces = {0.0: "as fast as possible", 1.0: "in real time"}
    pace = paces.get(plan.rate, f"at {plan.rate:g} times real time")
    verb = "Checking the drones for" if plan.only_checks else "Playing"
    progress.say(
        f"{verb} {time.duration_s:g} s of {plan.policy} with {len(nodes)} ROS nodes, {pace}."
    )
    if len(by_process(nodes)) > 1:
        play_as_processes(plan)
    else:
        with progress.task("Flying") as show:
            host(makers(nodes), watch=lambda world: show(world.slots / time.slots, world.activity))


def replay(
    bag: Place,
    policy: Place | None = None,
    *,
    rate: float | str = 1.0,
    publish: bool = True,
    namespace: str = "",
    console: bool = False,
    console_port: int = 0,
    trace: Place | None = None,
    force: bool = False,
    progress: Progress = SILENT,
) -> list[Flight]:
    """The recorded flight with its figures worked out afresh, and then `policy`'s over the same users."""
    from ag_comm_bringup.bags.recording import Recording
    from ag_comm_bringup.nodes.markers import MarkersNode
    from ag_comm_bringup.nodes.player import PlayerNode
    from ag_comm_sim.nodes.programs import host
    from ag_comm_sim.ros.host import Maker

    given = {"rate": rate, "namespace": namespace, "console": console, "console_port": console_port}
    playback = validate(Playback, given, "replay")
    if playback.console and not publish:
        raise InputError("the console shows what is published; leave --no-publish out")
    trace_path = writable(trace, force)
    bag = as_path(bag)
    recorded = Recording(bag).flight()
    flights = [recorded, recorded.flown_by(as_typed(policy))] if policy else [recorded]
    if publish:
        # The bag has the users' paths, so their track file or model need not be on this machine.
        shared = {"scenario": recorded.scenario.changed("users.mobility=~").model_dump_json()}
        own = {**shared, "bag": str(bag), "rate": playback.rate}
        player = partial(PlayerNode, playback.namespace, own)
        makers: list[Maker] = [player, partial(MarkersNode, playback.namespace, shared)]
        if playback.console:
            page = {**shared, "port": playback.console_port, "replay": True}
            makers.append(partial(resolve_name(EXECUTABLES["console"]), playback.namespace, page))
        with progress.task("Replaying") as show:
            host(makers, watch=lambda node: show(node.slots / recorded.result["slots"]))
    if trace_path:
        save_trace(trace_path, flights[-1].trace)
    return flights
