"""Building described nodes in this process. As a program: `group HANDOVER_FOLDER PROCESS`."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from ag_comm_bringup.run.graph import EXECUTABLES, NodeSpec
from ag_comm_bringup.run.handover import processes_in
from ag_comm_sim.nodes.programs import run_process
from ag_comm_sim.ros.node import GraphNode


def makers(nodes: Sequence[NodeSpec]) -> list[Callable[[], GraphNode]]:
    return [
        partial(resolve_name(EXECUTABLES[node.executable]), node.namespace, node.parameters)
        for node in nodes
    ]


def main() -> None:
    folder, process = Path(sys.argv[1]), sys.argv[2]
    sys.exit(run_process(makers(processes_in(folder)[process])))


if __name__ == "__main__":
    main()
