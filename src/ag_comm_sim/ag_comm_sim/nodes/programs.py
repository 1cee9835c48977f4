"""Nodes as programs: on a confined network, under names of their own, and with exit codes."""

import faulthandler
import signal
import sys
from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import NoReturn

from ag_comm_sim.nodes.network import claim, confine_discovery, domain_id
from ag_comm_sim.ros.host import Maker, Watch, spin_nodes
from ag_comm_sim.support.children import STUCK_AFTER_FINISHING
from ag_comm_sim.support.errors import InputError, RunError

_NO_LOG_FILES = ("--ros-args", "--disable-external-lib-logs")
_LONGEST_SHUTDOWN_S = 10


def host(
    makers: Sequence[Maker],
    arguments: Sequence[str] = _NO_LOG_FILES,
    watch: Watch = lambda first_node: None,
    closed: Callable[[bool], None] = lambda failed: None,
) -> None:
    """Raises RunError if a node fails, and KeyboardInterrupt after winding up on a signal."""
    confine_discovery()
    domain_id()  # DDS would end the process over a bad one
    spin_nodes(makers, arguments, claim, watch, closed)


def run_process(makers: Sequence[Maker], arguments: Sequence[str] = _NO_LOG_FILES) -> int:
    """`host` as a whole process: returns its exit code. Being told to stop is a clean exit."""
    try:
        host(makers, arguments, closed=_limit_shutdown)
    except KeyboardInterrupt:
        return 0
    except (InputError, RunError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    finally:
        # A launcher's own Ctrl-C follows the terminal's.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    return 0


def _limit_shutdown(failed: bool) -> None:
    """Fast DDS now and then sticks as it deletes the last node, when several processes leave at once.

    No Python runs while it does, so a timer outside it has to end the process.
    """
    if failed:
        faulthandler.dump_traceback_later(_LONGEST_SHUTDOWN_S, exit=True)  # with code 1
    else:
        signal.signal(STUCK_AFTER_FINISHING, signal.SIG_DFL)
        signal.alarm(_LONGEST_SHUTDOWN_S)


def program(node_class: str) -> Callable[[], NoReturn]:
    """The entry point of one node, `module:Class`, which takes ROS's arguments from the command line."""

    def main() -> NoReturn:
        sys.exit(run_process([resolve_name(node_class)], sys.argv))

    return main


# This package's executables, for `ros2 run`.
world = program("ag_comm_sim.nodes.world:WorldNode")
channel = program("ag_comm_sim.nodes.channel:ChannelNode")
terminal = program("ag_comm_sim.nodes.terminal:TerminalNode")
kinematic_vehicle = program("ag_comm_sim.vehicles.kinematic:KinematicVehicle")
gazebo = program("ag_comm_sim.vehicles.gazebo.simulator:SimulatorNode")
gazebo_vehicle = program("ag_comm_sim.vehicles.gazebo.vehicle:GazeboVehicle")
mavlink_vehicle = program("ag_comm_sim.vehicles.mavlink.vehicle:MavlinkVehicle")
fix_terminal = program("ag_comm_sim.nodes.real_users:FixTerminalNode")
