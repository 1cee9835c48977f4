"""Everything that happened in some episodes, slot by slot, as a NumPy file."""

import json
from dataclasses import fields, replace
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.state import Slot
from ag_comm_sim.flight.airframes import Airframes, FlightEvent, Phase
from ag_comm_sim.radio.backhaul import gateway_xyz
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.files import write_atomically

MAX_BYTES = 4e9


def require_traceable(scenario: Scenario, episodes: int) -> None:
    per_user = 36 if scenario.site else 28  # on flat ground `user_z` is zeros, which take no memory
    per_uav = 45 if scenario.backhaul else 25
    per_slot = per_uav * scenario.uavs.count + 35 * scenario.airframes
    per_slot += per_user * scenario.users.count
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
    drones = (episodes, slots, scenario.airframes)
    layout: dict[str, tuple[tuple[int, ...], DTypeLike]] = {
        "uav_xy": ((*uavs, 2), float),
        "uav_z": (uavs, float),
        "user_xy": ((*users, 2), float),
        "user_z": (users, float),
        "access": (users, np.int32),
        "bits": (users, float),
        "user_present": (users, bool),
        "uav_present": (uavs, bool),
        "airframe_xyz": ((*drones, 3), float),
        "airframe_phase": (drones, np.int8),
        "airframe_post": (drones, np.int8),
        "airframe_battery": (drones, float),
        "airframe_held": (drones, bool),
    }
    if scenario.backhaul:
        layout["backhaul_parent"] = (uavs, np.int32)
        layout["backhaul_flow_bps"] = layout["backhaul_capacity_bps"] = (uavs, float)
    return layout


def _airframe_values(airframes: Airframes) -> dict[str, np.ndarray]:
    return {f"airframe_{field.name}": getattr(airframes, field.name) for field in fields(airframes)}


def _labels(scenario: Scenario) -> dict[str, np.ndarray]:
    """What a file needs besides its slots, to be understood without the scenario."""
    labels = {
        "slot_s": np.array(scenario.time.slot_s),
        "user_names": np.array(scenario.users.all_names, dtype=str),
    }
    if scenario.backhaul:
        labels["gateway_xyz"] = gateway_xyz(scenario).T
    return labels


def events_of(contents: dict[str, np.ndarray]) -> list[FlightEvent]:
    """A trace's events, by episode and then by time."""
    return [FlightEvent.from_json(json.loads(text)) for text in contents["events"].tolist()]


def restored(
    stored: dict[str, np.ndarray], scenario: Scenario, slots: int
) -> dict[str, np.ndarray] | None:
    """The contents of a file, if it can be the trace of one episode of that many slots.

    Format 1 had no sites, and so no `user_z`, and it had no labels, airframes or events.
    """
    labels = _labels(scenario)
    arrays = {name: array for name, array in stored.items() if name not in labels}
    events = {"events": arrays.pop("events", np.array([], dtype=str))}
    if "bits" in arrays and not scenario.site:
        arrays.setdefault("user_z", np.zeros(arrays["bits"].shape))
    try:
        if not all(event.fits(scenario) for event in events_of(events)):
            return None
        if "airframe_xyz" not in arrays:
            xyz = np.concatenate([arrays["uav_xy"][0].T, arrays["uav_z"].transpose(0, 2, 1)])
            serving = _airframe_values(Airframes.at_own_posts(xyz, arrays["uav_present"][0].T))
            layout = _layout(scenario, 1, slots)
            arrays |= {name: each.T[None].astype(layout[name][1]) for name, each in serving.items()}
    except (KeyError, IndexError, TypeError, ValueError):
        return None
    return arrays | labels | events if _fits(arrays, scenario, slots) else None


def _fits(arrays: dict[str, np.ndarray], scenario: Scenario, slots: int) -> bool:
    found = {name: (array.shape, array.dtype) for name, array in arrays.items()}
    return (
        slots <= scenario.time.slots
        and found == _layout(scenario, 1, slots)
        and all(np.isfinite(array).all() for array in arrays.values())
        and arrays["access"].max() < scenario.uavs.count
        and arrays["airframe_post"].max() < scenario.uavs.count
        and np.isin(arrays["airframe_phase"], list(Phase)).all().item()
    )


class SlotLog(Protocol):
    """Whatever keeps an account of each slot of an evaluation."""

    def put(self, index: int, slot: Slot, episodes: slice) -> None: ...


class Trace:
    """`arrays` holds positions, access, bits and who was present, each indexed [episode, slot, ...]."""

    def __init__(self, scenario: Scenario, episodes: int = 1) -> None:
        require_traceable(scenario, episodes)
        self._site = scenario.surface
        self._slots = 0
        self._labels = _labels(scenario)
        self._events: list[tuple[int, str]] = []  # each one's episode, and its JSON
        layout = _layout(scenario, episodes, scenario.time.slots)
        self._arrays = {name: np.zeros(*kind) for name, kind in layout.items()}

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: array[:, : self._slots] for name, array in self._arrays.items()}

    @property
    def contents(self) -> dict[str, np.ndarray]:
        """What its file holds: the arrays, the events, and labels such as `slot_s`."""
        events = [text for _, text in sorted(self._events, key=lambda each: each[0])]
        return self.arrays | self._labels | {"events": np.array(events, dtype=str)}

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
        values |= _airframe_values(slot.airframes or _without_base(slot))
        if flows := slot.service.backhaul:
            values["backhaul_parent"] = flows.parent
            values["backhaul_flow_bps"] = flows.flow_bps
            values["backhaul_capacity_bps"] = flows.capacity_bps
        for event in slot.events:
            numbered = replace(event, episode=event.episode + (episodes.start or 0))
            self._events.append((numbered.episode, json.dumps(numbered.as_json())))
        for name, value in values.items():
            self._arrays[name][episodes, index] = value.T
        self._slots = index + 1


def _without_base(slot: Slot) -> Airframes:
    active = slot.positions.uav_active
    xyz = np.asarray(slot.positions.uav_xyz)
    return Airframes.at_own_posts(xyz, None if active is None else np.asarray(active))


def save_trace(path: Path, arrays: dict[str, np.ndarray]) -> None:
    with write_atomically(path) as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]  # no array is named allow_pickle
