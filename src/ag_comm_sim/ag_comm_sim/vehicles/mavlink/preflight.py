"""Connecting to a drone, and every reason not to fly it."""

import math
from collections.abc import Generator, Iterator

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.flight.safety import Body
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import Fleet
from ag_comm_sim.vehicles.mavlink.autopilots import PROFILES, AutopilotProfile, Needs
from ag_comm_sim.vehicles.mavlink.command_retry import PATIENCE_S, FlightError, Steps, insist, wait
from ag_comm_sim.vehicles.mavlink.link import Link

_STREAMS_HZ = {
    "GLOBAL_POSITION_INT": 10,
    "GPS_RAW_INT": 2,
    "SYS_STATUS": 2,
    "EXTENDED_SYS_STATE": 2,
}
_MULTIROTORS = (2, 13, 14, 15, 29, 35)  # MAV_TYPE: quad, hexa, octo, tri, dodeca, deca
_LEAST_SATELLITES = 8
_LOWEST_FLIGHT_M = 5.0
_HIGHEST_HOME_M = 30.0  # above or below the origin
_TIMED_FOR_S = 4.0


def connect(link: Link) -> Generator[None, None, AutopilotProfile]:
    yield from wait(link, lambda: "HEARTBEAT" in link.latest, PATIENCE_S)
    if "HEARTBEAT" not in link.latest:
        heard = f", only from {sorted(link.strangers)}" if link.strangers else ""
        raise FlightError(
            f"no heartbeat from system {link.drone.system_id} on {link.drone.connection}{heard}"
        )
    beat = link.latest["HEARTBEAT"]
    if beat.autopilot not in PROFILES or beat.type not in _MULTIROTORS:
        raise FlightError("it is not a PX4 or ArduPilot multirotor")
    for name, hertz in _STREAMS_HZ.items():
        yield from _request_stream(link, name, hertz)
    # Faster heartbeats show a pilot's switch sooner. Not every autopilot allows them.
    link.send_command(mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, mavlink.MAVLINK_MSG_ID_HEARTBEAT, 2e5)
    yield from wait(
        link, lambda: link.body, PATIENCE_S, "it reports no position; wait for a GPS fix"
    )
    yield from wait(
        link,
        lambda: link.latest.keys() >= _STREAMS_HZ.keys(),
        PATIENCE_S,
        "its telemetry is incomplete",
    )
    return PROFILES[beat.autopilot]


def _request_stream(link: Link, name: str, hertz: float) -> Steps:
    number, identifier = (
        mavlink.MAV_CMD_SET_MESSAGE_INTERVAL,
        getattr(mavlink, f"MAVLINK_MSG_ID_{name}"),
    )
    link.acks.pop(number, None)
    yield from insist(
        link,
        lambda: link.send_command(number, identifier, 1e6 / hertz),
        lambda: (
            link.acks.get(number) == mavlink.MAV_RESULT_ACCEPTED
            and (name in link.latest or name.startswith("G"))
        ),
        f"it would not send {name}",
    )


def check(
    link: Link, profile: AutopilotProfile, scenario: Scenario, fleet: Fleet
) -> Generator[None, None, dict[str, float]]:
    """Raises with all that is wrong; returns the autopilot's settings."""
    values = yield from _read_parameters(link, profile)
    pace = yield from _clock_pace(link)
    body = link.body
    assert body is not None
    problems = list(_state_problems(link, body, scenario, fleet))
    if not 0.7 < pace < 1.3:
        problems.append(
            f"its clock runs {pace:.2g} times as fast as the run's; a real drone needs rate 1"
        )
    if not problems:
        height_m = fleet.altitude_m(scenario, link.drone.uav) - float(body.xyz[2])
        radius_m = math.hypot(*(np.abs(body.xyz[:2]) + scenario.edge_m))
        problems = list(profile.problems(values, Needs(height_m, radius_m, fleet.our_system_id)))
    if problems:
        raise FlightError(f"preflight failed: {'; '.join(problems)}")
    return values


def _read_parameters(
    link: Link, profile: AutopilotProfile
) -> Generator[None, None, dict[str, float]]:
    def unread() -> list[str]:
        return [
            name
            for names in profile.parameters
            if link.parameters.keys().isdisjoint(names)
            for name in names
        ]

    def ask() -> None:
        for name in unread():
            link.request_parameter(name)

    try:
        yield from insist(link, ask, lambda: not unread(), "")
    except FlightError:
        raise FlightError(f"it does not report {', '.join(unread())}") from None
    return {
        name: profile.decode(each.param_value, each.param_type)
        for name, each in link.parameters.items()
    }


def _clock_pace(link: Link) -> Generator[None, None, float]:
    def reading() -> tuple[float, float]:
        return link.latest["GLOBAL_POSITION_INT"].time_boot_ms / 1e3, link.heard_at[
            "GLOBAL_POSITION_INT"
        ]

    theirs, ours = reading()
    yield from wait(
        link,
        lambda: reading()[1] > ours + _TIMED_FOR_S,
        PATIENCE_S + _TIMED_FOR_S,
        "its position stopped coming",
    )
    return (reading()[0] - theirs) / (reading()[1] - ours)


def _state_problems(link: Link, body: Body, scenario: Scenario, fleet: Fleet) -> Iterator[str]:
    limits, gps = fleet.safety, link.latest["GPS_RAW_INT"]
    if link.armed or not link.on_ground:
        yield "it is already armed or in the air"
    if gps.fix_type < mavlink.GPS_FIX_TYPE_3D_FIX or gps.satellites_visible < _LEAST_SATELLITES:
        yield f"its GPS has no good 3-D fix ({gps.satellites_visible} satellites)"
    elif body.error_m > limits.worst_position_error_m:
        yield f"its position is only good to {body.error_m:.1f} m"
    if link.battery_percent < limits.takeoff_battery_percent:
        level = "unknown" if link.battery_percent < 0 else f"at {link.battery_percent}%"
        yield f"its battery is {level}, and must be at {limits.takeoff_battery_percent:g}% or more"
    outside_m = math.hypot(*np.maximum(np.abs(body.xyz[:2]) - scenario.edge_m, 0))
    if outside_m > limits.farthest_home_m:
        yield f"it stands {outside_m:,.0f} m outside the field; check the fleet file's origin"
    elif abs(body.xyz[2]) > _HIGHEST_HOME_M:
        yield f"it stands {body.xyz[2]:+.0f} m from the origin's height; origin.altitude_m is above sea level"
    elif fleet.altitude_m(scenario, link.drone.uav) - body.xyz[2] < _LOWEST_FLIGHT_M:
        yield f"its layer is under {_LOWEST_FLIGHT_M:g} m above its home; raise uavs.altitude_m"
