"""Preflight's checks of the drone itself: that it is at rest, charged, and where it may take off."""

import math
from collections.abc import Iterator

import numpy as np

from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import FlightLimits
from ag_comm_sim.vehicles.mavlink.battery import Battery, cells_of
from ag_comm_sim.vehicles.mavlink.formation import Home
from ag_comm_sim.vehicles.mavlink.homes import home_problem
from ag_comm_sim.vehicles.mavlink.link import Link

MOVED_M = 3.0  # from where it stood in its first preflight
_LEAST_SATELLITES = 8


def state_problems(link: Link) -> Iterator[str]:
    if link.armed or not link.on_ground:
        yield "it is already armed or in the air"


def battery_problems(link: Link, battery: Battery, limits: FlightLimits) -> Iterator[str]:
    least = limits.takeoff_battery_percent
    if link.battery_percent < 0:
        yield "its battery's charge is unknown; set its battery monitor up"
    elif link.battery_percent < least:
        yield f"its battery is at {link.battery_percent}%, and must be at {least:g}% or more"
    elif battery.percent < least:
        guessed = "" if link.drone.cells else "; if that count is wrong, give its cells"
        yield (
            f"its battery reads {link.battery_volts:.1f} V, which for {cells_of(link)} cells is about "
            f"{battery.percent:.0f}%, and must be at {least:g}% or more{guessed}"
        )


def misplacement(link: Link, home: Home | None) -> Iterator[str]:
    """The layers and the order of the descents were worked out for the first homes."""
    if home:
        moved_m = math.dist(link.known_body.xyz[:2], home.xyz[:2])
        if moved_m > MOVED_M + home.error_m:
            yield f"it stands {moved_m:.0f} m from its pad; put it back where it first stood"


def position_problems(
    link: Link, home: Home | None, scenario: Scenario, limits: FlightLimits
) -> Iterator[str]:
    """`home` is that of its first preflight, if this is a later one."""
    body = link.known_body
    # A pad that only just passed must not fail once the drone has landed a step aside.
    place = np.append(home.xyz[:2], body.xyz[2]) if home else body.xyz
    satellites = link.latest["GPS_RAW_INT"].satellites_visible
    if not link.has_fix or satellites < _LEAST_SATELLITES:
        yield f"its GPS has no good 3-D fix ({satellites} satellites)"
    elif body.error_m > limits.worst_position_error_m:
        yield f"its position is only good to {body.error_m:.1f} m"
    elif moved := list(misplacement(link, home)):
        yield from moved
    elif problem := home_problem(scenario, limits, place, body.error_m, link.origin.altitude_m):
        yield problem
