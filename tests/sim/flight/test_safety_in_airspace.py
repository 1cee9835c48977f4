"""The safety stage in an airspace, around a point mass that lags and hears of itself late."""

from collections import deque

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ag_comm_sim.flight.safety import Body, SafetyStage
from ag_comm_sim.flight.starts import open_starts
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.safety import SafetyLimits
from trespass import assert_inside, ground_z, trespass_m

PERIOD_S = 0.1
ZONES = (
    "airspace.no_fly=[{centre: [60, 40], radius_m: 30},"
    " {polygon: [[-90, -20], [-20, -90], [-30, -30], [-40, 60]]}]"
)
BAND = ("airspace.floor_m=30", "airspace.ceiling_m=60", "uavs.altitude_m=40")
PLACES = {
    "zones": ("area.size_m=300", ZONES, *BAND),
    "towers": ("area.size_m=400", "site={style: high_rise}", "uavs.altitude_m=70", ZONES),
    "hills": ("area.size_m=1000", "site={style: hills}", "airspace.ceiling_m=70", BAND[2]),
}


def scenario_of(*overrides):
    return Scenario().changed("uavs.count=1", "uavs.start_radius_m=0", *overrides)


def fly(scenario, start, commands, each_s, late_s=0.0, error=(0, 0), pushed_to=None, **limits):
    """The true path [T, 3]. The stage reads a position that is `late_s` old and `error` off."""
    stage = SafetyStage(scenario, SafetyLimits(**limits), 0.0)
    stage.start_at(np.array(start, dtype=float))
    xyz, velocity, wanted = np.array(pushed_to or start, dtype=float), np.zeros(3), np.zeros(3)
    seen, path = deque(maxlen=1 + round(late_s / PERIOD_S)), []
    for command in np.repeat(np.array(commands, dtype=float), round(each_s / PERIOD_S), axis=0):
        seen.append(Body(xyz + np.append(error, 0), velocity, np.hypot(*error), late_s))
        push = (wanted - velocity) / 0.4
        wanted = stage.serve(command, 0.0, seen[0], [], PERIOD_S)
        push = np.append(push[:2] * 3 / max(np.hypot(*push[:2]), 3), push[2].clip(-2, 2))
        velocity = velocity + PERIOD_S * push
        xyz = xyz + PERIOD_S * velocity
        path.append(xyz)
    return np.array(path)


@pytest.mark.parametrize("place", PLACES)
@settings(max_examples=max(4, settings().max_examples // 30))
@given(seed=st.integers(0, 2**32))
def test_whatever_it_is_told_it_stays_in_the_airspace(place, seed):
    luck = np.random.default_rng(seed)
    scenario = scenario_of(*PLACES[place], f"uavs.climb_mps={luck.choice([0, 3, 3])}")
    start = luck.choice(open_starts(scenario), axis=1)
    each_s = luck.choice([1, 4, 15])
    commands = luck.normal(0, 100, (30 // each_s, 3))
    doubt = {"late_s": luck.choice([0, 1.0]), "error": luck.choice([0, 2]) * luck.normal(size=2)}
    # A start may lie nearer to a wall than the error, so it first gets time to back away.
    commands = np.vstack([np.zeros((-(-8 // each_s), 3)), commands])
    path = fly(scenario, start, commands, each_s, steady_dithering=False, **doubt)
    assert_inside(scenario, path[80::2])


@pytest.mark.parametrize("climb_mps", [0, 3])
@pytest.mark.parametrize(("z", "held_z"), [(30, 31), (60, 59)])
def test_a_start_at_the_floor_or_the_ceiling_is_held_a_metre_inside(climb_mps, z, held_z):
    scenario = scenario_of(ZONES, *BAND, f"uavs.climb_mps={climb_mps}")
    path = fly(scenario, (200, 0, z), [(10, 0, z - held_z)], 10)
    assert_inside(scenario, path)
    assert path[-1, 2] == pytest.approx(held_z, abs=0.1)
    assert path[-1, 0] > 275


def test_it_follows_a_climb_and_then_keeps_its_height():
    path = fly(scenario_of("uavs.climb_mps=2"), (0, 0, 100), [(0, 0, 9), (0, 0, 0)], 10)
    assert path[-1, 2] == pytest.approx(120, abs=1)
    assert np.ptp(path[-50:, 2]) < 0.05


@pytest.mark.parametrize("slope", [0, 0.3, 1])
def test_it_slides_along_a_wall_that_it_meets_at_an_angle(slope):
    wall = [[-900, -900 * slope], [900, 900 * slope], [-900, 950]]
    scenario = scenario_of(f"airspace.no_fly=[{{polygon: {wall}}}]")
    heading = np.arctan(slope) + np.pi / 4
    path = fly(scenario, (0, -30, 100), [(10 * np.cos(heading), 10 * np.sin(heading))], 30)
    assert_inside(scenario, path)
    assert np.linalg.norm(path[-1] - path[-101]) > 40  # of the 71 m that a smooth wall would leave


def test_one_that_climbs_follows_a_hill_and_one_that_does_not_stays_beneath():
    ends = []
    for climb_mps in (0, 3):
        scenario = scenario_of(*PLACES["hills"], f"uavs.climb_mps={climb_mps}")
        site = scenario.surface
        row, column = np.unravel_index(site.ground_m.argmax(), site.ground_m.shape)
        summit = (np.array([column, row]) + 0.5) * site.cell_m - 500
        path = fly(scenario, (0, 0, 50), [summit], 80)
        assert_inside(scenario, path[::5])
        ends.append((path[-1, 2], ground_z(scenario, path[-1:])[0]))
    assert ends[0][0] == pytest.approx(50, abs=0.01)
    assert ends[1][1] > 60


@pytest.mark.parametrize("climb_mps", [0, 3])
@pytest.mark.parametrize("pushed_to", [(60, 35, 40), (35, 40, 40), (0, 0, 22), (0, 0, 66)])
def test_a_breach_is_mended_whatever_it_is_told(climb_mps, pushed_to):
    scenario = scenario_of(*PLACES["zones"], f"uavs.climb_mps={climb_mps}")
    deeper = np.subtract((60, 40, pushed_to[2] * 2 - 40), pushed_to)
    path = fly(scenario, (0, 0, 40), [deeper], 20, pushed_to=pushed_to)
    assert max(trespass_m(scenario, path[:1]).values()) > 4
    assert_inside(scenario, path[120:])


def test_dithering_is_left_alone_if_asked():
    reversing = [(10, 0, 0), (-10, 0, 0)] * 8
    steadied, left = (
        np.ptp(fly(scenario_of(), (0, 0, 100), reversing, 1, steady_dithering=on)[-40:, 0])
        for on in (True, False)
    )
    assert steadied < 0.3 < 1 < left
