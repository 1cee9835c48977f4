"""Adding to a run's result what happened to its drones after the last slot, on their way home."""

import re

from ag_comm_bringup.results.flight import RESULT_NAME, Flight
from ag_comm_bringup.run.plan import RunPlan
from ag_comm_sim.flight.faults import FAILSAFE, list_faults, saved_faults

_FAULT_LINE = re.compile(r"(uav_\d+(?:, uav_\d+)*): (.*)")


def settle_faults(plan: RunPlan) -> str:
    """Call it once all drones are down. Returns why the run has failed, if one ended in a failsafe."""
    if not plan.flown_by.has_autopilots or plan.aboard:
        return ""
    faults = saved_faults(plan.out, plan.scenario.uavs.count)
    if not (plan.out / RESULT_NAME).exists():
        return list_faults({uav: each for uav, each in faults.items() if each.startswith(FAILSAFE)})

    # The world's own list stops at the last slot, but only it has the drones that run on board.
    flight, other_lines = Flight.load(plan.out), []
    for line in flight.result["reason"].splitlines():
        if found := _FAULT_LINE.fullmatch(line):
            faults = {int(uav): found[2] for uav in re.findall(r"\d+", found[1])} | faults
        else:
            other_lines.append(line)
    failed = [f"uav_{uav}" for uav in sorted(faults) if faults[uav].startswith(FAILSAFE)]
    if faults:
        flight.result["reason"] = "\n".join([*other_lines, list_faults(faults)])
        if failed:
            flight.result["status"] = "failed"
        flight.save(plan.out)
    return f"{', '.join(failed)} ended in a failsafe" if failed else ""
