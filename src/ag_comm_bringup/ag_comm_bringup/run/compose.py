"""Building described nodes in this process. As a program: `group PLAN_FILE PROCESS`."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from ag_comm_bringup.run.graph import EXECUTABLES, NodeSpec, by_process, describe
from ag_comm_bringup.run.plan import RunPlan
from ag_comm_sim.nodes.programs import run_process
from ag_comm_sim.ros.node import GraphNode


def makers(nodes: Sequence[NodeSpec]) -> list[Callable[[], GraphNode]]:
    return [
        partial(resolve_name(EXECUTABLES[node.executable]), node.namespace, node.parameters)
        for node in nodes
    ]


def main() -> None:
    plan, process = RunPlan.model_validate_json(Path(sys.argv[1]).read_bytes()), sys.argv[2]
    sys.exit(run_process(makers(by_process(describe(plan))[process])))


if __name__ == "__main__":
    main()
