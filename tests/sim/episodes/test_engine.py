"""The engine's own promises: three dimensions, private observations, and independent episodes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ag_comm_agents.actors.as_published import AsPublished
from ag_comm_agents.actors.yin import YinActor
from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import evaluate
from ag_comm_agents.policy import DecentralisedPolicy
from ag_comm_sim.channels import CHANNELS, ChannelModel
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.trace import Trace
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.support.errors import InputError
from support import ag_comm, assert_same_trace, result_of, sets


def flown(scenario, make_policy, episodes):
    trace = Trace(scenario, episodes)
    return evaluate(scenario, make_policy, episodes, seed=2, trace=trace) | trace.arrays


def untrained(architecture):
    def make(scenario):
        generator = np.random.default_rng(0)
        shapes = architecture.shapes(scenario).items()
        weights = {name: generator.normal(size=shape).astype(np.float32) for name, shape in shapes}
        return architecture.policy(scenario, weights)

    return make


BATTERIES = ("paper", "uavs.count=3", "uavs.battery_wh=6", "time.slot_s=4")
NOISY = ("uplink", "uplink.measurement_noise_db=1", "users.count=9", "time.duration_s=60")
MANY_UAVS = ("paper", "uavs.count=9", "radio.band=shared", "time={duration_s: 30, slot_s: 3}")
ONE_UAV = ("paper", "uavs.count=1", "time={duration_s: 30, slot_s: 3}")
POLICIES = {"as published": untrained(AsPublished(width=32)), "yin": untrained(YinActor(width=32))}


@pytest.mark.parametrize(
    ("case", "policy"),
    [
        *((BATTERIES, name) for name in ("planner", "centroid", "circle", "pmaddpg")),
        *((NOISY, name) for name in ("dpg", "climb", "informed", "yin")),
        *((MANY_UAVS, name) for name in ("planner", "pmaddpg", "as published")),
        *((ONE_UAV, name) for name in ("planner", "centroid", "pmaddpg")),
    ],
    ids=lambda value: value if isinstance(value, str) else value[1],
)
def test_no_episode_depends_on_its_batch(case, policy):
    scenario = load_scenario(case[0], case[1:])
    make = POLICIES.get(policy) or find_policy(policy).make
    many = flown(scenario, make, 7)
    for count in (1, 3):
        for name, values in flown(scenario, make, count).items():
            np.testing.assert_array_equal(values, many[name][:count], err_msg=name)


def test_a_uav_climbs_only_as_fast_as_it_may_and_never_into_the_ground():
    def heights(*changes):
        scenario = Scenario().changed("uavs.altitude_m=8", "time.slot_s=1", *changes)
        episodes, found = Episodes(scenario, NamedNoise(0, [0], range(10))), []
        for _ in range(4):
            episodes.move(np.array([[6.0, 0], [8, 0], [50, -50]])[..., None])
            found.append(episodes.positions.uav_xyz[2, :, 0].tolist())
        assert episodes.positions.uav_xyz[:2, 0, 0] == pytest.approx([524, 32])
        return found

    assert heights("uavs.climb_mps=3") == [[11, 5], [14, 2], [17, 1], [20, 1]]
    assert heights("uavs.climb_mps=3", "airspace.ceiling_m=15")[-2:] == [[15, 1], [15, 1]]
    assert heights() == [[8, 8]] * 4


def test_a_climbing_policy_flies_alike_in_eval_the_graph_and_a_replay():
    Path("own.py").write_text(
        "import numpy as np\n"
        "from ag_comm_agents.baselines.simple import CircleStrongest\n"
        "class Spiral(CircleStrongest):\n"
        "    def steer(self, positions):\n"
        "        climb = np.full_like(positions.uav_xyz[2:], 2.0)\n"
        "        return np.concatenate([super().steer(positions), climb])\n"
    )
    options = (*sets("uavs.climb_mps=3", "time.duration_s=4"), "--policy=own:Spiral")
    ag_comm("eval", *options, "--episodes=1", "--trace=eval.npz")
    result_of("run", *options, "--rate=max", "--no-report", "--record=bag", "--trace=run.npz")
    ag_comm("replay", "bag", "--no-publish", "--trace=replay.npz")
    assert np.load("run.npz")["uav_z"][0, -1] == pytest.approx([107.6, 107.6])
    assert_same_trace("eval.npz", "run.npz")
    assert_same_trace("replay.npz", "run.npz")


def test_each_uav_steers_by_its_own_observation():
    class ToFirstUser(DecentralisedPolicy):
        def steer(self, positions):
            return positions.user_xy[:, :1] - positions.uav_xyz[:2]

        def choose(self, reception, noise):
            return reception.power.argmax(axis=1)

    scenario = Scenario().changed("users={positions: [[100, 200]]}")
    episodes = Episodes(scenario, NamedNoise(0, [0], [0]))
    truth = episodes.observe()
    mistaken = replace(truth.uavs[1], user_xy=np.zeros((2, 1, 1)))
    observations = replace(truth, uavs=(truth.uavs[0], mistaken), coordinator=None)
    velocity, _ = ToFirstUser(scenario).answer(observations, episodes.noise)
    assert pytest.approx(np.array([[-400, 200], [500, 0]])) == velocity[..., 0].T


@CHANNELS.register("wall")
class Wall(ChannelModel):
    """A wall along x = 300 costs the links that cross it 20 dB."""

    def gain(self, links):
        crosses = (links.user_xy[0] - 300) * (links.uav_xy[0] - 300) < 0
        return (1 - 0.99 * crosses) / (links.ground_distance_sq + links.uav_z**2)


def test_a_channel_sees_both_ends_of_a_link():
    scenario = Scenario().changed(
        "radio.channel.model=wall", "users={positions: [[200, 0], [800, 0]]}", "time.slot_s=5"
    )
    power = Episodes(scenario, NamedNoise(0, [0], range(2))).reception.power
    # Both users are 300 m from UAV 0, on the two sides of the wall.
    assert power[:, 0, 0] == pytest.approx([1e-9 / 1e5, 1e-7 / 1e5])
    ends = flown(scenario, find_policy("planner").make, 1)["uav_xy"][0, -1]
    assert ends == pytest.approx(np.array([[800, 0], [200, 0]]), abs=10)


@pytest.mark.parametrize("key", ["radio.channel", "users.mobility"])
def test_options_on_a_built_in_model_are_refused(key):
    with pytest.raises(InputError, match=rf"{key}.options \(exponent\) would have no effect"):
        load_scenario("city", [f"{key}.options.exponent=3"])


def test_a_stored_scenario_with_such_options_still_opens():
    stored = Scenario().changed("radio.channel.options.exponent=3")
    assert load_scenario(stored.model_dump_json()) == stored
