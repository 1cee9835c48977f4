"""Everything that happened in some episodes, slot by slot, as a NumPy file."""

from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.state import Slot
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.files import write_atomically

MAX_BYTES = 4e9


def require_traceable(scenario: Scenario, episodes: int) -> None:
    per_user = 36 if scenario.site else 28  # on flat ground `user_z` is zeros, which take no memory
    per_slot = 24 * scenario.uavs.count + per_user * scenario.users.count
    size = episodes * scenario.time.slots * per_slot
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
        "user_z": (users, float),
        "access": (users, np.int32),
        "bits": (users, float),
        "user_present": (users, bool),
        "uav_present": (uavs, bool),
    }


def _labels(scenario: Scenario) -> dict[str, np.ndarray]:
    """What a file needs besides its slots, to be understood without the scenario."""
    return {
        "slot_s": np.array(scenario.time.slot_s),
        "user_names": np.array(scenario.users.all_names, dtype=str),
    }


def restored(
    stored: dict[str, np.ndarray], scenario: Scenario, slots: int
) -> dict[str, np.ndarray] | None:
    """The contents of a file, if it can be the trace of one episode of that many slots.

    Format 1 had no sites, and so no `user_z`, and it had no labels.
    """
    labels = _labels(scenario)
    arrays = {name: array for name, array in stored.items() if name not in labels}
    if "bits" in arrays and not scenario.site:
        arrays.setdefault("user_z", np.zeros(arrays["bits"].shape))
    return arrays | labels if _fits(arrays, scenario, slots) else None


def _fits(arrays: dict[str, np.ndarray], scenario: Scenario, slots: int) -> bool:
    found = {name: (array.shape, array.dtype) for name, array in arrays.items()}
    return (
        slots <= scenario.time.slots
        and found == _layout(scenario, 1, slots)
        and all(np.isfinite(array).all() for array in arrays.values())
        and arrays["access"].max() < scenario.uavs.count
    )


class SlotLog(Protocol):
    """Whatever keeps an account of each slot of an evaluation."""

    def put(self, index: int, slot: Slot, episodes: slice) -> None: ...


class Trace:
    """`arrays` holds positions, access, bits and who was present, each indexed [episode, slot, ...]."""

    def __init__(self, scenario: Scenario, episodes: int = 1) -> None:
        require_traceable(scenario, episodes)
        self._scenario = scenario
        self._site = scenario.surface
        self._slots = 0
        layout = _layout(scenario, episodes, scenario.time.slots)
        self._arrays = {name: np.zeros(*kind) for name, kind in layout.items()}

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: array[:, : self._slots] for name, array in self._arrays.items()}

    @property
    def contents(self) -> dict[str, np.ndarray]:
        """What its file holds: the arrays, `slot_s` and `user_names`."""
        return self.arrays | _labels(self._scenario)

    def put(self, index: int, slot: Slot, episodes: slice = slice(None)) -> None:
        values: dict[str, Array] = {
            "uav_xy": slot.positions.uav_xyz[:2],
            "uav_z": slot.positions.uav_xyz[2],
            "user_xy": slot.positions.user_xy,
            "access": slot.service.access,
            "bits": slot.service.bits,
        }
        if self._site:
            values["user_z"] = self._site.ground.at(slot.positions.user_xy)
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
