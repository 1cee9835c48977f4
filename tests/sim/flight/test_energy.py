"""What flying costs, and what a flat battery does to the figures."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import evaluate
from ag_comm_sim.episodes.trace import Trace
from ag_comm_sim.flight.energy import Consumption, level_flight_w
from ag_comm_sim.scenario import Scenario
from support import ag_comm, result_of, sets

HOVER_W = 168.49


def mean_watts(path, slot_s):
    """For one UAV that starts at rest and passes the points [T, 3], one in each slot."""
    points = np.array(path, dtype=float)[:, :, None, None]
    used = Consumption.at_rest(points[0])
    for point in points[1:]:
        used = used.after_slot(point, None, slot_s)
    return used.joules.item() / (slot_s * (len(points) - 1))


def test_rotary_wing_power():
    speeds = np.arange(0, 20.05, 0.1)
    watts = level_flight_w(speeds**2)
    assert (watts[0], watts.min(), speeds[watts.argmin()], watts[-1]) == pytest.approx(
        (168.5, 126.0, 10.2, 178.3), abs=0.06
    )


@pytest.mark.parametrize("slot_s", [0.05, 0.2, 1, 5])
def test_jitter_at_full_speed_costs_more_than_a_hover(slot_s):
    jitter = [(10 * slot_s * (slot % 2), 0, 100) for slot in range(400)]
    assert mean_watts([(0, 0, 100)] * 400, slot_s) == pytest.approx(HOVER_W)
    assert mean_watts(jitter, slot_s) == pytest.approx(126 + 14 * 4, abs=0.2)


@given(
    corners=arrays(float, st.tuples(st.integers(2, 7), st.just(2)), elements=st.floats(-7, 7)),
    slots_a_side=st.integers(1, 12),
    slot_s=st.sampled_from([0.05, 0.2, 1, 5]),
)
def test_no_loop_within_10_m_is_cheaper_than_a_hover(corners, slots_a_side, slot_s):
    along = np.arange(20 * len(corners) * slots_a_side) / slots_a_side
    x, y = (np.interp(along, range(len(corners)), axis, period=len(corners)) for axis in corners.T)
    assert mean_watts(np.stack([x, y, 0 * x + 100], axis=1), slot_s) >= HOVER_W - 1e-9


def test_starting_and_climbing_are_paid_for_and_a_descent_gives_nothing_back():
    seconds = np.arange(101)
    cruise, climb, descent = (
        mean_watts(seconds[:, None] * velocity, slot_s=1)
        for velocity in ((10, 0, 0), (0, 0, 2), (0, 0, -2))
    )
    assert cruise == pytest.approx(126.03 + 14 * 10 / 100, abs=0.02)
    assert climb == pytest.approx(HOVER_W + 20 * 2 + 14 * 2 / 100)
    assert descent == pytest.approx(HOVER_W + 14 * 2 / 100)


def test_on_a_short_battery_the_planner_is_still_the_strongest():
    scenario = Scenario().changed("uavs.battery_wh=4", "time.slot_s=1")
    planner, default, *others = (
        evaluate(scenario, find_policy(name).make, 30)["fair_mbit"].mean()
        for name in ("planner", "pmaddpg", "circle", "centroid")
    )
    assert planner > default  # which circles to save its battery too
    assert planner > 1.03 * max(others)


@pytest.mark.parametrize("policy", ["pmaddpg", "planner", "circle"])
def test_a_flat_battery_ends_the_service_and_jains_index_stops_there(policy):
    scenario = Scenario().changed("uavs.battery_wh=1", "time={duration_s: 40, slot_s: 1}")
    trace = Trace(scenario, 1)
    figures = evaluate(scenario, find_policy(policy).make, 1, trace=trace)
    slots = trace.arrays["uav_present"][0].any(axis=1).sum()
    bits = trace.arrays["bits"][0]
    assert 19 <= slots <= 28  # 3,600 J at 126 to 182 W
    assert figures["service_s"][0] == slots
    assert not bits[slots:].any()
    assert figures["energy_kj"][0] == pytest.approx(7.2, abs=0.35)
    jain = bits[:slots].sum(axis=1) ** 2 / (10 * (bits[:slots] ** 2).sum(axis=1))
    assert figures["jain"][0] == pytest.approx(jain.mean())


def test_eval_and_run_say_when_service_ended():
    # One slot at rest, and then 126 W and the cost of reaching 10 m/s: 1,800 J last 13 slots.
    options = (*sets("uavs.battery_wh=0.5", "time={duration_s: 30, slot_s: 1}"), "--policy=circle")
    assert result_of("eval", *options, "--episodes=3")["service_s"] == 13
    for command in (("eval", "--episodes=1"), ("run", "--rate=max", "--no-report")):
        assert "Service ended after 13.0 s of 30 s, when" in ag_comm(*command, *options).stderr
