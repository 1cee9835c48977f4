"""Layers and waits, for any homes."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ag_comm_sim.scenario.fleet import FlightLimits
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.vehicles.mavlink.battery import count_cells
from ag_comm_sim.vehicles.mavlink.formation import Formation, Home

FIELD = load_scenario("test-field")


def formation(places, *overrides, height_error_m=1.0):
    scenario = FIELD.changed(f"uavs.count={len(places)}", *overrides)
    homes = [Home(np.array(each, dtype=float), 0.5, height_error_m, 5.0) for each in places]
    return Formation(scenario, FlightLimits(), dict(enumerate(homes)))


def in_a_row(heights):
    return [(20 * uav, 0, height) for uav, height in enumerate(heights)]


@pytest.mark.parametrize(
    ("heights", "altitude_m", "layers"),
    [
        ([0, 0], 20, [16.5, 23.5]),
        ([0, 4], 20, [14.5, 25.5]),  # the upper one may be wrong by 4 m
        ([4, 0], 20, [16.5, 23.5]),  # an error of the lower one would only widen the gap
        ([0, 0], 120, [112, 119]),
        ([0, 0], 5, [6, 13]),
    ],
)
def test_layers_against_worked_examples(heights, altitude_m, layers):
    planned = formation(in_a_row(heights), f"uavs.altitude_m={altitude_m}")
    assert list(planned.layers_m.values()) == pytest.approx(layers)


@given(st.lists(st.floats(-10, 10), min_size=2, max_size=5), st.floats(1, 120), st.floats(0, 3))
def test_gaps_floor_and_ceiling_hold_whether_readings_are_ground_or_error(heights, altitude, error):
    planned = formation(in_a_row(heights), f"uavs.altitude_m={altitude}", height_error_m=error)
    if any("ceiling" in each for each in planned.problems()):
        return
    read = np.array(list(planned.layers_m.values()))
    for true in (read, read - heights):
        assert np.diff(true).min() >= 5 + 2 * error - 1e-9
        assert 5 <= true[0] <= true[-1] <= 120


def test_too_many_layers_for_the_ceiling_are_refused():
    planned = formation(in_a_row([0] * 4), "airspace.ceiling_m=25")
    assert next(planned.problems()).startswith("the layers need 3 m more than the ceiling of 25 m")


def test_homes_well_outside_the_field_need_no_wait():
    planned = formation([(-60, -160, 0), (60, -160, 0)])
    assert [planned.wait_s(uav) for uav in (0, 1)] == [0, 0]


places = st.tuples(st.floats(-250, 250), st.floats(-250, 250), st.just(0))


@given(st.lists(places, min_size=2, max_size=4))
def test_a_drone_waits_until_each_way_home_beneath_it_has_been_flown(homes):
    planned = formation(homes)
    starts = np.array(list(itertools.product(np.linspace(-100, 100, 21), repeat=2)))
    for lower, upper in itertools.combinations(range(len(homes)), 2):
        home, column = np.array(homes[lower][:2]), np.array(homes[upper][:2])
        ways = starts + np.linspace(0, 1, 200)[:, None, None] * (home - starts)
        if np.linalg.norm(ways - column, axis=-1).min() < 5:
            assert planned.wait_s(upper) > max(math.dist(each, home) for each in starts) / 5 + 10


@pytest.mark.parametrize(
    ("volts", "cells"), [(12.6, 3), (16.8, 4), (14.8, 4), (21.0, 6), (25.2, 6)]
)
def test_an_empty_pack_is_never_taken_for_a_smaller_full_one(volts, cells):
    assert count_cells(volts) == cells


@given(st.lists(st.floats(-10, 10), min_size=2, max_size=5), st.floats(1, 120))
def test_drones_that_climb_keep_their_gaps_anywhere_in_their_layers(heights, altitude):
    planned = formation(in_a_row(heights), f"uavs.altitude_m={altitude}", "uavs.climb_mps=2")
    bottoms, tops = np.array(list(planned.heights_m.values())).T
    starts = np.array(list(planned.layers_m.values()))
    assert ((bottoms <= starts + 1e-9) & (starts <= tops + 1e-9)).all()
    for misread in (np.zeros(len(heights)), heights):
        assert ((bottoms - misread)[1:] - (tops - misread)[:-1]).min() >= 7 - 1e-9


def test_a_middle_drone_gets_its_share_of_the_heights():
    band = ("airspace.floor_m=30", "airspace.ceiling_m=108", "uavs.altitude_m=69")
    planned = formation(in_a_row([0] * 3), *band, "uavs.climb_mps=2")
    # With 2 m and 5% of doubt, 33.5 to 100.6 m are left, of which two gaps take 14 m.
    ends = [z for layer in planned.heights_m.values() for z in layer]
    assert ends == pytest.approx([-math.inf, 53.15, 60.15, 77.85, 84.85, math.inf])
