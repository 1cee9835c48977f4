"""A flight's figures slot by slot, for charts."""

import numpy as np

from ag_comm_bringup.results.flight import Flight
from ag_comm_sim.radio.fairness import jain_index


def over_time(flight: Flight, slots: np.ndarray | slice = slice(None)) -> dict[str, np.ndarray]:
    """The total, fair and least rate in Mbit/s, Jain's index, and the users under their rate.

    Each is NaN in a gap of the recording, and Jain's index is also NaN without service.
    """
    scenario = flight.scenario
    bits, present = (flight.trace[name][0, slots] for name in ("bits", "user_present"))
    rate = bits / scenario.time.slot_s / 1e6
    total = np.where(flight.recorded[slots], rate.sum(axis=1), np.nan)
    jain = jain_index(total, (rate**2).sum(axis=1), present.sum(axis=1))
    least = rate.min(axis=1, where=present, initial=np.inf)
    return {
        "total": total,
        "jain": np.where(total > 0, jain, np.nan),
        "fair": total * jain,
        "least": np.where(present.any(axis=1), least, np.nan),
        "under": np.where(np.isnan(total), np.nan, is_under(flight, slots).sum(axis=1)),
    }


def is_under(flight: Flight, slots: np.ndarray | slice) -> np.ndarray:
    """Whether each user [T, K] was present and had less than the required rate, if there is one."""
    scenario, trace = flight.scenario, flight.trace
    required_bits = (scenario.users.required_rate_bps or 0) * scenario.time.slot_s
    return trace["user_present"][0, slots] & (trace["bits"][0, slots] < required_bits)
