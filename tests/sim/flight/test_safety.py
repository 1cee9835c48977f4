"""The safety stage around a point mass that lags and has limited acceleration."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ag_comm_sim.flight.safety import Body, SafetyStage
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.safety import SafetyLimits

PERIOD_S = 0.1


def fly(scenario, command, seconds):
    """Positions [T, M, 2] when each UAV is commanded by `command(stage, own, peers, uav)`."""
    xyz = np.array([(x, y, 100.0) for x, y in scenario.uav_start_xy])
    velocity, late, path = np.zeros_like(xyz), np.zeros_like(xyz), []
    stages = [SafetyStage(scenario, SafetyLimits(), 100.0) for _ in xyz]
    for _ in range(round(seconds / PERIOD_S)):
        bodies = [Body(*each) for each in zip(xyz, velocity, strict=True)]
        wanted = late
        late = np.array(
            [
                command(stage, bodies[m], bodies[:m] + bodies[m + 1 :], m)
                for m, stage in enumerate(stages)
            ]
        )
        push = (wanted - velocity) / 0.4
        velocity = velocity + PERIOD_S * push * 3 / np.maximum(
            np.linalg.norm(push, axis=1, keepdims=True), 3
        )
        xyz = xyz + PERIOD_S * velocity
        path.append(xyz[:, :2])
    return np.array(path), stages


def chasing(targets, age_s=0.0):
    def command(stage, own, peers, uav):
        offset = np.array(targets[uav]) - own.xyz[:2]
        return stage.serve(1e3 * offset, age_s, own, peers, PERIOD_S)

    return command


def least_gap(path):
    gaps = np.linalg.norm(path[:, :, None] - path[:, None], axis=-1)
    return gaps[:, *np.triu_indices(path.shape[1], 1)].min()


def small(uavs):
    return Scenario().changed("area.size_m=200", "uavs.start_radius_m=60", f"uavs.count={uavs}")


points = st.tuples(st.floats(-300, 300), st.floats(-300, 300))


@settings(max_examples=15)
@given(
    st.lists(points, min_size=2, max_size=6)
    | st.builds(lambda point, n: [point] * n, points, st.integers(2, 6))
)
@example([(52.0, 53.0)] * 4)  # two arrive fast, side by side
def test_whatever_they_chase_they_stay_apart_and_inside(targets):
    path, _ = fly(small(len(targets)), chasing(targets), 25)
    assert least_gap(path) >= 5
    assert np.abs(path).max() <= 100
    assert np.linalg.norm(np.diff(path, axis=0), axis=-1).max() <= 10 * PERIOD_S + 1e-9


def test_a_free_flight_is_left_alone():
    path, stages = fly(Scenario(), chasing([(500, 900), (-500, -900)]), 20)
    assert path[-1, 0, 1] > 178
    assert [stage.interventions for stage in stages] == [0, 0]


def test_dithering_becomes_a_hover():
    path, _ = fly(small(1), chasing([(0, 0)]), 60)
    assert np.abs(path[-100:]).max() < 0.5
    assert np.abs(np.diff(path[-100:], axis=0)).max() / PERIOD_S < 0.3


@pytest.mark.parametrize(
    ("target", "age_s"), [((0, 0), 1.1), ((np.nan, 0), 0)], ids=["stale", "nan"]
)
def test_an_unusable_command_is_a_counted_hold(target, age_s):
    path, stages = fly(small(1), chasing([target], age_s), 2)
    assert (path == path[0]).all()
    assert stages[0].interventions == 20


def test_drones_that_swap_places_pass_each_other():
    goals = -np.array(small(4).uav_start_xy)
    path, _ = fly(small(4), lambda stage, own, peers, uav: stage.travel(goals[uav], own, peers), 60)
    assert least_gap(path) >= 5
    assert np.abs(path[-1] - goals).max() < 1


@settings(max_examples=15)
@given(st.tuples(st.floats(-90, 130), st.floats(-20, 20)), st.floats(0, 100))
def test_no_peer_drives_a_drone_in_transit_out_of_its_fence(peer_xy, error_m):
    ring = np.array([(-100, -100), (100, -100), (140, 0), (100, 100), (-100, 100), (-100, -100)])
    peer = Body(np.array([*peer_xy, 100.0]), np.zeros(3), error_m)

    def go_home(stage, own, peers, uav):
        stage.fence_transit(ring)
        return stage.travel(np.array([130.0, 0.0]), own, [peer])

    x, y = np.abs(fly(small(1), go_home, 20)[0][:, 0]).T
    assert y.max() <= 100
    assert (x + 0.4 * y).max() <= 140


@pytest.mark.parametrize("doubt", [{"error_m": 3.0}, {"age_s": 1.0}], ids=str)
def test_the_margin_grows_with_doubt(doubt):
    def approach(**peer):
        own, other = (
            Body(np.array([x, 0, 100.0]), np.zeros(3), **more) for x, more in ((0, {}), (30, peer))
        )
        return SafetyStage(Scenario(), SafetyLimits(), 100).serve(
            np.array([10.0, 0]), 0, own, [other], PERIOD_S
        )[0]

    assert 0 < approach(**doubt) < approach() < 10
