"""Passing a plan and its site to the processes of a run, in a temporary folder.

With many people or zones, a plan is too long for a command line.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ag_comm_bringup.run.graph import NodeSpec, by_process, describe
from ag_comm_bringup.run.plan import RunPlan
from ag_comm_sim.scenario.stored_site import SITE_NAME, save_site_copy

_PLAN_NAME = "plan.json"


@contextmanager
def handed_over(plan: RunPlan) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="ag-comm-") as name:
        folder = Path(name)
        (folder / _PLAN_NAME).write_bytes(plan.model_dump_json().encode())
        save_site_copy(plan.scenario, folder)
        yield folder


def processes_in(folder: Path) -> dict[str, list[NodeSpec]]:
    """The nodes of each process, which read the folder's copy of the site."""
    plan = RunPlan.model_validate_json((folder / _PLAN_NAME).read_bytes())
    site = {"site_copy": str(folder / SITE_NAME)} if plan.scenario.site else {}
    return by_process([replace(node, parameters=node.parameters | site) for node in describe(plan)])
