"""The map's coverage layer: the rate that a lone user would get at each place."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from ag_comm_bringup.coverage.picture import rate_colours
from ag_comm_bringup.coverage.rates import rate_map
from ag_comm_bringup.results.flight import Flight
from ag_comm_bringup.web import Content
from ag_comm_bringup.web.scene import image_uri
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.site.grid import Grid

_LINKS = 30_000  # for each moment of a flight; a site's channel takes about 0.1 s over them
_CELLS = (48, 120)  # the fewest and the most along a side


def coverage_at(flight: Flight, slot: int) -> Content:
    """From the drones that served in one slot."""
    scenario = flight.scenario
    trace = flight.trace
    at_s = round(slot * scenario.time.slot_s, 6)
    xyz = np.vstack([trace["uav_xy"][0, slot].T, trace["uav_z"][0, slot]])
    on_air = trace["uav_present"][0, slot].copy()
    if scenario.backhaul:
        on_air &= trace["backhaul_parent"][0, slot] >= 0
        on_air[list(scenario.backhaul.relays)] = False
    if not on_air.any():
        return {"at_s": at_s, "image": None}
    cells = int(np.clip(np.sqrt(_LINKS / on_air.sum()), *_CELLS))
    # The backhaul has had its say, and its relays are numbered among all drones.
    rate = rate_map(scenario.model_copy(update={"backhaul": None}), xyz[:, on_air], cells)[0]
    return coverage_layer(scenario, rate, at_s)


def coverage_layer(scenario: Scenario, rate: Grid, at_s: float = 0.0) -> Content:
    return {
        "at_s": at_s,
        "image": image_uri(rate_colours(scenario, rate).values[::-1]),
        "most_bps": float(rate.values.max()),
        "ramp": [to_hex(colour) for colour in colormaps["viridis"](np.linspace(0, 1, 6))],
    }
