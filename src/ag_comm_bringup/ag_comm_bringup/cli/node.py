"""ag-comm node"""

import sys
from typing import Annotated

from typer import Argument


def node(
    executable: Annotated[str, Argument(help="Such as uav_policy; docs/graph.md lists them.")],
    ros_args: Annotated[
        list[str] | None, Argument(metavar="[--ros-args ...]", help="As for `ros2 run`.")
    ] = None,
) -> None:
    """Start one node, as `ros2 run` does in a colcon workspace."""
    from ag_comm_bringup.run.graph import EXECUTABLES
    from ag_comm_sim.nodes.programs import program
    from ag_comm_sim.support.errors import InputError, suggest

    if executable not in EXECUTABLES:
        raise InputError(f"{executable}: no such node; {suggest(executable, EXECUTABLES)}")
    sys.argv = [executable, *(ros_args or ())]
    program(EXECUTABLES[executable])()
