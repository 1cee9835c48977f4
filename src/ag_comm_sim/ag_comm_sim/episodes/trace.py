"""Everything that happened in some episodes, slot by slot, as a NumPy file."""

from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.state import Slot
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.files import write_atomically

MAX_BYTES = 4e9


def require_traceable(scenario: Scenario, episodes: int) -> None:
    size = episodes * scenario.time.slots * (24 * scenario.uavs.count + 28 * scenario.users.count)
    if size > MAX_BYTES:
        raise InputError(
            f"the trace would take {size / 1e9:.1f} GB, past the limit of {MAX_BYTES / 1e9:g} GB; "
            "use fewer episodes, slots or users"
        )


def _layout(
    scenario: Scenario, episodes: int, slots: int
) -> dict[str, tuple[tuple[int, ...], DTypeLike]]:
    """Each array's shape and type."""
    uavs, users = ((episodes, slots, each.count) for each in (scenario.uavs, scenario.users))
    return {
        "uav_xy": ((*uavs, 2), float),
        "uav_z": (uavs, float),
        "user_xy": ((*users, 2), float),
        "access": (users, np.int32),
        "bits": (users, float),
        "user_present": (users, bool),
        "uav_present": (uavs, bool),
    }


def fits(arrays: dict[str, np.ndarray], scenario: Scenario, slots: int) -> bool:
    """Whether `arrays` could be the trace of one episode of that many slots."""
    found = {name: (array.shape, array.dtype) for name, array in arrays.items()}
    return (
        slots <= scenario.time.slots
        and found == _layout(scenario, 1, slots)
        and all(np.isfinite(array).all() for array in arrays.values())
        and arrays["access"].max() < scenario.uavs.count
    )


class Trace:
    """`arrays` holds positions, access, bits and who was present, each indexed [episode, slot, ...]."""

    def __init__(self, scenario: Scenario, episodes: int = 1) -> None:
        require_traceable(scenario, episodes)
        self._slots = 0
        layout = _layout(scenario, episodes, scenario.time.slots)
        self._arrays = {name: np.zeros(*kind) for name, kind in layout.items()}

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: array[:, : self._slots] for name, array in self._arrays.items()}

    def put(self, index: int, slot: Slot, episodes: slice = slice(None)) -> None:
        values: dict[str, Array] = {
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


def save_trace(path: Path, arrays: dict[str, np.ndarray]) -> None:
    with write_atomically(path) as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]  # no array is named allow_pickle
