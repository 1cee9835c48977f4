"""Everything that happened in some episodes, slot by slot, as a NumPy file."""

from pathlib import Path

import numpy as np

from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes import Slot
from ag_comm_sim.errors import InputError
from ag_comm_sim.files import write_atomically
from ag_comm_sim.scenario import Scenario

MAX_BYTES = 4e9


def require_traceable(scenario: Scenario, episodes: int) -> None:
    size = episodes * scenario.time.slots * (24 * scenario.uavs.count + 28 * scenario.users.count)
    if size > MAX_BYTES:
        raise InputError(
            f"the trace would take {size / 1e9:.1f} GB, past the limit of {MAX_BYTES / 1e9:g} GB; "
            "use fewer episodes, slots or users"
        )


class Trace:
    """`arrays` holds positions, access, bits and who was present, each indexed [episode, slot, ...]."""

    def __init__(self, scenario: Scenario, episodes: int = 1) -> None:
        require_traceable(scenario, episodes)
        uavs = (episodes, scenario.time.slots, scenario.uavs.count)
        users = (episodes, scenario.time.slots, scenario.users.count)
        self._slots = 0
        self._arrays: dict[str, Array] = {
            "uav_xy": np.zeros((*uavs, 2)),
            "uav_z": np.zeros(uavs),
            "user_xy": np.zeros((*users, 2)),
            "access": np.zeros(users, dtype=np.int32),
            "bits": np.zeros(users),
            "user_present": np.zeros(users, dtype=bool),
            "uav_present": np.zeros(uavs, dtype=bool),
        }

    @property
    def arrays(self) -> dict[str, Array]:
        return {name: array[:, : self._slots] for name, array in self._arrays.items()}

    def put(self, index: int, slot: Slot, episodes: slice = slice(None)) -> None:
        values = {
            "uav_xy": slot.positions.uav_xyz[:2],
            "uav_z": slot.positions.uav_xyz[2],
            "user_xy": slot.positions.user_xy,
            "access": slot.service.access,
            "bits": slot.service.bits,
        }
        for name, mask in (
            ("uav_present", slot.positions.uav_active),
            ("user_present", slot.positions.user_active),
        ):
            values[name] = np.ones(1) if mask is None else mask
        for name, value in values.items():
            self._arrays[name][episodes, index] = value.T
        self._slots = index + 1


def save_trace(path: Path, arrays: dict[str, Array]) -> None:
    with write_atomically(path) as file:
        np.savez(file, **arrays)
