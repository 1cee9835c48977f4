"""Why drones left a run: how it is worded, and the file in which each drone leaves its own."""

from collections.abc import Mapping
from pathlib import Path

from ag_comm_sim.support.files import write_atomically

# Starts the fault of a drone whose flight ended under its autopilot's failsafe, and not under us.
FAILSAFE = "failsafe: "


def list_faults(faults: Mapping[int, str]) -> str:
    """A line for each fault, with all the drones that have it."""
    drones: dict[str, list[str]] = {}
    for uav, fault in sorted(faults.items()):
        if fault:
            drones.setdefault(fault, []).append(f"uav_{uav}")
    return "\n".join(f"{', '.join(names)}: {fault}" for fault, names in drones.items())


def save_fault(folder: Path, uav: int, fault: str) -> None:
    with write_atomically(folder / f"uav_{uav}.fault.txt") as file:
        file.write(f"{fault}\n".encode())


def saved_faults(folder: Path, uavs: int) -> dict[int, str]:
    files = {uav: folder / f"uav_{uav}.fault.txt" for uav in range(uavs)}
    return {uav: file.read_text("utf-8").strip() for uav, file in files.items() if file.exists()}
