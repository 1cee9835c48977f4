"""What sets apart the back ends that fly the UAVs. Their nodes are in `ag_comm_sim.vehicles`."""

from dataclasses import dataclass
from typing import Literal

BackendName = Literal["kinematic", "gazebo", "mavlink"]


@dataclass(frozen=True)
class Backend:
    vehicle: str  # the executable that flies one UAV
    simulator: str = ""  # the executable that simulates them all, and can show them
    # With inertia, a vehicle runs a safety stage, and cannot jump to its start.
    has_inertia: bool = False
    # An autopilot keeps the wall clock's time, and has to be checked, armed and flown to its start.
    has_autopilots: bool = False


BACKENDS: dict[str, Backend] = {
    "kinematic": Backend("kinematic_vehicle"),
    "gazebo": Backend("gazebo_vehicle", simulator="gazebo", has_inertia=True),
    "mavlink": Backend("mavlink_vehicle", has_inertia=True, has_autopilots=True),
}
