"""The assignment of crowds, against the search that tries every move and swap."""

import numpy as np
import pytest

from ag_comm_agents.baselines import access
from ag_comm_agents.baselines.stakes import Stakes
from ag_comm_agents.probes.model import Model, Situation
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.scenario import Scenario

UAVS, USERS, EPISODES = 6, 70, 4


def crowd(*changes):
    """Some users and one UAV are absent."""
    scenario = Scenario().changed(f"uavs.count={UAVS}", f"users.count={USERS}", *changes)
    draws = np.random.default_rng(0)
    uav_xyz = draws.uniform(-800, 800, (3, UAVS, EPISODES))
    uav_xyz[2] = 100
    positions = Positions(
        uav_xyz,
        draws.uniform(-1000, 1000, (2, USERS, EPISODES)),
        1.0 - np.eye(UAVS, EPISODES),
        1.0 * (draws.random((USERS, EPISODES)) < 0.9),
    )
    situation = Situation.of(positions, uav_xyz, np.ones(EPISODES), np.ones(EPISODES))
    model = Model(scenario)
    link = model.links(situation, model.fleet_power(situation, uav_xyz)).astype(float)
    return link, Stakes.of_situation(model, situation)


@pytest.mark.parametrize(
    "changes",
    [
        (),
        ("radio.band=shared",),
        ("radio.band=by_load",),
        ("objective=proportional_fair",),
        ("objective=max_min",),
        ("objective=coverage", "users.required_rate_bps=40e3"),
    ],
)
def test_a_crowd_is_assigned_as_well_as_by_trying_everything(changes, monkeypatch):
    link, stakes = crowd(*changes)
    found = access.dictate(link, link.argmax(axis=1), stakes)
    assert np.take_along_axis(stakes.flying, found, axis=0).all()
    alone = access.dictate(link[..., 2:3], link.argmax(axis=1)[:, 2:3], stakes.of(np.array([2])))
    assert np.array_equal(alone, found[:, 2:3])
    monkeypatch.setattr(access, "_EVERY_SWAP_UP_TO", USERS)
    thorough = access.dictate(link, link.argmax(axis=1), stakes)
    assert stakes.value(link, found).mean() > 0.99 * stakes.value(link, thorough).mean()
