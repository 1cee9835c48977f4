"""Preflight's checks of the link: that it works, is quick, and would be missed if it failed."""

from collections.abc import Generator

from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.scenario.fleet import Fleet
from ag_comm_sim.vehicles.mavlink.autopilots import PROFILES
from ag_comm_sim.vehicles.mavlink.autopilots.profile import AutopilotProfile
from ag_comm_sim.vehicles.mavlink.command_retry import PATIENCE_S, pause, wait
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.steps import FlightError

_MULTIROTORS = (2, 13, 14, 15, 29, 35)  # MAV_TYPE: quad, hexa, octo, tri, dodeca, deca
_TIMED_FOR_S = 4.0


def connect(link: Link, fleet: Fleet) -> Generator[None, None, AutopilotProfile]:
    yield from wait(link, lambda: "HEARTBEAT" in link.latest, PATIENCE_S)
    if "HEARTBEAT" not in link.latest:
        source = f"system {link.drone.system_id} on {link.drone.connection}"
        heard = f", only from {sorted(link.strangers)}" if link.strangers else ""
        raise FlightError(link.port.signing_problem or f"no heartbeat from {source}{heard}")
    beat = link.latest["HEARTBEAT"]
    if beat.autopilot not in PROFILES or beat.type not in _MULTIROTORS:
        raise FlightError("it is not a PX4 or ArduPilot multirotor")
    profile = PROFILES[beat.autopilot]
    link.streams.wanted_hz |= profile.streams_hz
    yield from wait(link, lambda: link.delay_s, PATIENCE_S)
    if not link.delay_s:
        raise FlightError(link.port.signing_problem or "it is heard, but does not answer")
    no_position = "it reports no position; wait for a GPS fix"
    yield from wait(link, lambda: link.body, PATIENCE_S, no_position)
    needed = {mavlink.mavlink_map[stream].msgname for stream in link.streams.wanted_hz}
    incomplete = "its telemetry is incomplete"
    yield from wait(link, lambda: link.latest.keys() >= needed, PATIENCE_S, incomplete)
    # A narrow link is full until the unused streams are off.
    longest_s = fleet.safety.longest_delay_s
    yield from wait(link, lambda: link.delay_s <= longest_s, PATIENCE_S)
    return profile


def time_link(link: Link, fleet: Fleet) -> Generator[None, None, list[str]]:
    position = "GLOBAL_POSITION_INT"
    theirs_ms = link.latest[position].time_boot_ms
    ours_s = link.heard_at[position]
    yield from wait(
        link,
        lambda: link.heard_at[position] > ours_s + _TIMED_FOR_S,
        PATIENCE_S + _TIMED_FOR_S,
        "its position stopped coming",
    )
    their_s = (link.latest[position].time_boot_ms - theirs_ms) / 1e3
    pace = their_s / (link.heard_at[position] - ours_s)
    if not 0.7 < pace < 1.3:
        return [f"its clock runs {pace:.2g} times as fast as the run's; a real drone needs rate 1"]
    if link.delay_s > (longest_s := fleet.safety.longest_delay_s):
        return [f"its link takes {link.delay_s:.1f} s there and back, and may take {longest_s:g}"]
    return []


def hears_masking_station(link: Link, fleet: Fleet, profile: AutopilotProfile) -> bool:
    """Whether another's heartbeat would pass for ours, and so keep the link failsafe from acting."""
    return fleet.our_system_id in link.stations and not profile.lives_on_setpoints


def try_link_failsafe(
    link: Link, fleet: Fleet, timeout_s: float
) -> Generator[None, None, list[str]]:
    """A station on another of its ports may be unheard by us, so we fall silent and watch."""
    usual = link.heartbeat_type
    link.heartbeat_type = None
    link.messages.muted = True
    try:
        yield from wait(link, lambda: link.in_failsafe, timeout_s + link.delay_s + 3)
        noticed = link.in_failsafe
        link.heartbeat_type = usual
        yield from wait(
            link,
            lambda: link.ready_to_arm and not link.in_failsafe,
            PATIENCE_S,
            "its link failsafe did not clear after we tested it",
        )
        yield from pause(link, 1.0)
    finally:
        link.heartbeat_type = usual
        link.messages.muted = False
    return [] if noticed else [masked_failsafe(fleet)]


def masked_failsafe(fleet: Fleet) -> str:
    return (
        f"a ground station also uses system id {fleet.our_system_id}, which would keep the "
        "link failsafe from acting; give the station another id, or change our_system_id"
    )
