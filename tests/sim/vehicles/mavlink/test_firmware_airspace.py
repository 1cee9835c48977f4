"""Flights through an airspace, judged by true positions against the site's rasters and the zones."""

import numpy as np
import pytest

from ag_comm_sim.scenario_files import load_scenario
from trespass import ground_z, least_distance_m

HOSTILE = ("--policy=hostile:Rampage",)
FAST = ("uavs.speed_mps=8", "users.count=1")
# A 208 m tower stands at (20, 115), and one of 92 m at (70, -70).
TOWERS = ("site={style: high_rise}", "area.size_m=400", *FAST)
HILLS = ("site={style: hills}", "area.size_m=1000", *FAST)
ON_THE_SQUARE = [(5, 20, 0), (5, -15, 0)]


def zone(x, y, radius_m):
    return f"airspace.no_fly=[{{centre: [{x}, {y}], radius_m: {radius_m}}}]"


def serve_hostile(field):
    for drone in field.drones:
        drone.set(**field.pick({}, {"BATT_CAPACITY": 11_000}))  # its simulator's lasts 7 minutes
    field.set_up()
    field.serve(HOSTILE)


def fly_whole(field):
    serve_hostile(field)
    began = field.now
    outcome = field.finish()
    field.judge()
    assert (outcome.code, outcome.summary, outcome.served_whole) == (0, "", True), outcome.log
    assert max(field.trespass_m().values()) <= 0
    return field.positions(began, began + field.scenario.time.duration_s), outcome


def test_among_towers_a_hostile_policy_climbs_and_dives_inside_the_airspace(field):
    field.start(
        ON_THE_SQUARE,
        *(*TOWERS, zone(-65, 15, 25), "uavs.start=[[-140, 10], [-20, -130]]"),
        *("uavs.altitude_m=75", "uavs.climb_mps=2.5", "time.duration_s=60", "time.slot_s=4"),
    )
    served, outcome = fly_whole(field)
    assert np.ptp(served[..., 2], axis=0).min() > 15
    assert np.diff(served[..., 2]).min() >= 5
    assert "may cross a no-fly zone" in outcome.log


def test_level_drones_are_led_over_a_hillside_to_starts_at_their_own_heights(field):
    field.only_on("px4")
    homes = [(-130, -225, 0), (-210, -175, 0)]
    starts = [[-330, -330], [-100, -80]]  # the first drone's is the higher
    overrides = (*HILLS, zone(-200, -290, 30), f"uavs.start={starts}", "uavs.altitude_m=50")
    ground = ground_z(
        load_scenario("test-field", overrides), [*homes, *((*each, 0) for each in starts)]
    )
    field.start([(x, y, z) for (x, y, _), z in zip(homes, ground, strict=False)], *overrides)
    served, _ = fly_whole(field)
    assert np.abs(served[..., 2] - (ground[2:] + 50)).max() < 2


@pytest.mark.parametrize("kept_clear", [True, False])
def test_a_failsafe_return_from_behind_a_tower_clears_it_unless_that_is_turned_off(
    field, kept_clear
):
    """The zone only draws the drone to the far side of the 92 m tower."""
    field.only_on("ardupilot")
    field.start(
        ON_THE_SQUARE[:1],
        *(*TOWERS, zone(130, -175, 5), "uavs.start=[[170, -90]]"),
        *("uavs.altitude_m=85", "uavs.climb_mps=2.5"),
    )
    field.list_drones(safety={"keep_return_clear": kept_clear})
    serve_hostile(field)
    field.wait(10)
    field.cut_links()
    field.finish()
    field.judge()
    path = field.positions()[:, 0]
    least_m = least_distance_m(field.scenario.surface, path[path[:, 2] > 20])
    assert least_m >= 5 if kept_clear else least_m == 0


@pytest.mark.parametrize(
    ("home", "overrides", "cause"),
    [
        ((5, 20, 14), (), "502 m above sea level, but the site's ground there is at 488 m"),
        ((230, 20, 0), (), "30 m off the site"),
        ((32, 20, 0), (), "from a building or a tree, and its climb must be 17 m clear"),
        ((5, 20, 0), (zone(0, 0, 40),), "may not take off where it stands: it is in a no-fly zone"),
        ((5, 20, 0), ("uavs.start=[[0, 185]]",), "straight return from there would need a height"),
        (
            (5, 20, 0),
            ("airspace.no_fly=[{polygon: [[-90, -300], [-80, -300], [-80, 300], [-90, 300]]}]",),
            "no route through the airspace leads from its home to its start at [-140, 10]",
        ),
    ],
    ids=["height", "off the site", "building", "zone", "behind a tower", "no route"],
)
def test_what_the_airspace_forbids_is_refused_before_arming(field, home, overrides, cause):
    field.start([home], *TOWERS, "uavs.start=[[-140, 10]]", "uavs.altitude_m=90", *overrides)
    assert cause in field.refusal()
