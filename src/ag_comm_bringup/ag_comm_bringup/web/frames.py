"""The slots that the page draws. A long run is thinned out, so that the page stays light."""

import base64
import math
from collections.abc import Mapping

import numpy as np

from ag_comm_bringup.results.flight import Flight
from ag_comm_bringup.results.series import over_time
from ag_comm_bringup.web import Content
from ag_comm_sim.flight.airframes import Phase
from ag_comm_sim.scenario import Scenario

_MOST_FRAMES = 2_000
_MOST_PLACES = 450_000  # over all frames; each takes 19 bytes of the page

# JavaScript's typed array for each kind of NumPy's.
_STORED_AS = {"f": ("Float32", "<f4"), "i": ("Int16", "<i2"), "b": ("Uint8", "u1")}


def frame_stride(scenario: Scenario, slots: int) -> int:
    """How many slots lie between frames."""
    most = min(_MOST_FRAMES, _MOST_PLACES // (scenario.users.count + 2 * scenario.airframes))
    return math.ceil(slots / most)


def frame_slots(slots: int, stride: int) -> np.ndarray:
    """Every `stride`-th slot, and the last."""
    return np.union1d(np.arange(0, slots, stride), [slots - 1])


def frames_of(flight: Flight, slots: np.ndarray) -> Content:
    """Each array is indexed by frame first."""
    scenario = flight.scenario
    trace = slots_of(flight, slots)
    holders = post_holders(trace)
    xyz = trace["airframe_xyz"]
    ground_z = scenario.allowed_airspace.ground_z(xyz.transpose(2, 0, 1)[:2])
    arrays = {
        "recorded": flight.recorded[slots],
        "user_xy": trace["user_xy"],
        "user_rate": np.where(trace["user_present"], trace["bits"] / scenario.time.slot_s, np.nan),
        "user_drone": np.take_along_axis(holders, trace["access"], axis=1),
        "drone_xy": xyz[..., :2],
        "drone_height": xyz[..., 2] - ground_z,
        "drone_phase": trace["airframe_phase"],
        "drone_battery": trace["airframe_battery"],
        "drone_held": trace["airframe_held"],
    }
    if scenario.backhaul:
        arrays["drone_next_hop"] = _next_hops(scenario, trace, holders)
    return packed_frames(slots * scenario.time.slot_s, arrays | over_time(flight, slots))


def slots_of(flight: Flight, slots: np.ndarray | slice) -> dict[str, np.ndarray]:
    """Some slots [T, ...] of each of the trace's arrays."""
    return {name: array[0, slots] for name, array in flight.trace.items() if array.ndim > 2}


def packed_frames(seconds: np.ndarray, arrays: Mapping[str, np.ndarray]) -> Content:
    return {"seconds": seconds.round(6).tolist(), "arrays": packed(arrays)}


def packed(arrays: Mapping[str, np.ndarray]) -> Content:
    """Arrays as the bytes of typed arrays, which open many times faster than numbers in JSON."""
    found: Content = {}
    for name, array in arrays.items():
        kind, dtype = _STORED_AS[array.dtype.kind]
        data = base64.b64encode(array.astype(dtype).tobytes()).decode()
        found[name] = {"type": kind, "base64": data}
    return found


def post_holders(trace: Mapping[str, np.ndarray]) -> np.ndarray:
    """The drone [T, M + 1] that serves at each post, or -1. The last column lets a post be -1."""
    slots, posts = trace["uav_present"].shape
    holders = np.full((slots, posts + 1), -1)
    serving = (trace["airframe_phase"] == Phase.SERVING) & (trace["airframe_post"] >= 0)
    slot, drone = np.nonzero(serving)
    holders[slot, trace["airframe_post"][slot, drone]] = drone
    return holders


def _next_hops(
    scenario: Scenario, trace: Mapping[str, np.ndarray], holders: np.ndarray
) -> np.ndarray:
    """For N drones [T, N]: the drone that feeds each, N + g for gateway g, or -1."""
    posts = scenario.uavs.count
    drones = scenario.airframes
    hops = np.full((len(holders), drones), -1)
    parent = trace["backhaul_parent"].astype(int)
    feeder = np.take_along_axis(holders, parent.clip(max=posts), axis=1)
    feeder = np.where(parent >= posts, parent - posts + drones, feeder)
    slot, post = np.nonzero(holders >= 0)
    hops[slot, holders[slot, post]] = feeder[slot, post]
    return hops
