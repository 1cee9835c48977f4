"""What preflight gives a drone that has passed, and what its operator is then told."""

from dataclasses import dataclass

from ag_comm_sim.scenario import Scenario
from ag_comm_sim.vehicles.mavlink.autopilots.profile import AutopilotProfile
from ag_comm_sim.vehicles.mavlink.battery import Battery
from ag_comm_sim.vehicles.mavlink.formation import Formation, Home
from ag_comm_sim.vehicles.mavlink.itinerary import Itinerary
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.routing import level_length_m


@dataclass(frozen=True)
class Clearance:
    """What a drone that has passed flies by."""

    profile: AutopilotProfile
    home: Home
    formation: Formation
    itinerary: Itinerary
    battery: Battery
    fenced: bool  # whether the autopilot has a fence of its own behind ours
    landing_speeds_mps: tuple[float, float]  # high up, and near the ground


def briefing(clearance: Clearance, scenario: Scenario, link: Link) -> str:
    """What the drone will do once it is armed."""
    itinerary = clearance.itinerary
    home = clearance.home.xyz
    way_m = level_length_m(home, itinerary.way_out)
    if scenario.base:
        service = f"up to {way_m:.0f} m to a post, serves until it is relieved"
    else:
        latitude, longitude = link.origin.to_earth(*itinerary.way_out[:2, -1])
        service = (
            f"{way_m:.0f} m to {latitude:.6f}, {longitude:.6f}, "
            f"serves for {scenario.time.duration_s:g} s"
        )
    sentences = [
        f"{clearance.profile.name} passed preflight with {clearance.battery.percent:.0f}% battery "
        f"and a round trip of {link.delay_s:.1f} s. Once armed it climbs "
        f"{itinerary.over_home[2] - home[2]:.0f} m, flies {service}, returns and lands.",
        itinerary.caveat,
        "" if clearance.fenced else "The autopilot has no fence of its own behind ours.",
    ]
    return " ".join(filter(None, sentences))
