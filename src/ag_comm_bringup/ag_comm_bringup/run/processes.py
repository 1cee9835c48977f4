"""Playing the graph as separate processes, where `ros2 launch` is not installed."""

import signal
import sys
import time

from ag_comm_bringup.run.drone_faults import settle_faults
from ag_comm_bringup.run.exit_tracker import ExitTracker
from ag_comm_bringup.run.graph import by_process, describe
from ag_comm_bringup.run.handover import handed_over
from ag_comm_bringup.run.plan import RunPlan
from ag_comm_sim.support.children import start_child, stop_children
from ag_comm_sim.support.errors import RunError
from ag_comm_sim.support.interrupts import deferred_interrupts

_WIND_UP_S = 1.2


def play_as_processes(plan: RunPlan) -> None:
    groups = by_process(describe(plan))
    exits, children = ExitTracker(groups), {}
    with deferred_interrupts() as interrupted, handed_over(plan) as folder:
        command = [sys.executable, "-m", "ag_comm_bringup.run.compose", str(folder)]
        try:
            for name in groups:
                children[name] = start_child([*command, name], signal.SIGTERM, stdout=sys.stderr)
            while not (interrupted() or exits.decided):
                time.sleep(0.05)
                # The world fails last, when another has.
                for name, child in reversed(children.items()):
                    if child.poll() is not None:
                        exits.note_exit(name, child.returncode)
        finally:
            flying = [child for name, child in children.items() if name in exits.flying]
            for child in flying:
                child.terminate()
            # The rest have nothing to save, and those that write files need the cores.
            for name in children.keys() - exits.unfinished:
                children[name].kill()
            # The operator watches the drones come home.
            watching = [children[name] for name in exits.dispensable & children.keys()]
            later = [*flying, *watching]
            stop_children([child for child in children.values() if child not in later], _WIND_UP_S)
            while flying := [child for child in flying if child.poll() is None]:
                time.sleep(0.05)
                for child in flying if interrupted() > 1 else ():
                    child.terminate()  # a second Ctrl-C leaves the drones to their autopilots
            stop_children(watching, _WIND_UP_S)
        failsafe = settle_faults(plan)
    if interrupted():
        raise KeyboardInterrupt
    if failure := exits.failure or failsafe:
        raise RunError(failure)
