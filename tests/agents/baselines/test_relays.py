"""People behind a ridge, and a gateway in front of it."""

import numpy as np
import pytest

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import play
from ag_comm_bringup.coverage.rates import links_to
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.engine import Engine
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.backhaul import Backhaul
from ag_comm_sim.site.site_file import save_site
from ag_comm_sim.site.surface import Site

PEOPLE = [[800, 0], [820, 30], [780, -20]]
REQUIRED_BPS = 2e6


@pytest.fixture(scope="module")
def valley(tmp_path_factory):
    """The people's radio is too weak to reach them from the ridge."""
    x = (np.arange(200) + 0.5) * 10 - 1000
    ground = np.tile(200 * np.exp(-(((x + 300) / 130) ** 2)), (200, 1)).astype(np.float32)
    path = tmp_path_factory.mktemp("site") / "ridge.site"
    save_site(path, Site(2000.0, ground, 0 * ground, 0 * ground))
    return Scenario.model_validate(
        {
            "site": str(path),
            "area": {"size_m": 2000},
            "time": {"duration_s": 300, "slot_s": 5},
            "uavs": {"start": [[-700, 0], [-700, 50]], "speed_mps": 15, "climb_mps": 5},
            "users": {"positions": PEOPLE, "mobility": {"model": "still"}},
            "radio": {"bandwidth_hz": 10e6, "tx_power_dbm": -10, "noise_figure_db": 9},
            "backhaul": {"gateways": [{"at": [-900, 0]}]},
        }
    )


def hovering(scenario, *uavs):
    engine = Engine(scenario)
    positions = Positions(np.array(uavs, float).T[..., None], np.array(PEOPLE, float).T[..., None])
    return engine.serve(engine.open(positions), np.zeros((3, 1), int))[1]


def test_people_behind_a_ridge_are_served_through_a_relay_and_not_without_one(valley):
    overhead, on_the_ridge, beside_it = [800, 0, 100], [-300, 0, 300], [-700, 0, 100]
    relayed = hovering(valley, overhead, on_the_ridge)
    assert relayed.backhaul.parent[:, 0].tolist() == [1, 2]
    assert relayed.bits.min() / valley.time.slot_s > REQUIRED_BPS
    assert not hovering(valley, overhead, beside_it).bits.any()
    assert not hovering(valley, overhead).bits.any()
    assert not hovering(valley, on_the_ridge).bits.any()
    assert hovering(valley.model_copy(update={"backhaul": None}), overhead).bits.all()


def test_coverage_ends_where_the_backhaul_does(valley):
    people, uavs = np.array(PEOPLE, float).T, np.array([[800.0, 0, 100], [-300, 0, 300]]).T
    assert not links_to(valley, uavs[:, :1], people).rate_bps.any()
    backhaul = Backhaul(gateways=[{"at": [-900, 0], "capacity_bps": 1e6}])
    slow = valley.model_copy(update={"backhaul": backhaul})
    assert links_to(slow, uavs, people).rate_bps == pytest.approx(1e6)


@pytest.mark.parametrize("name", ["probe", "planner", "pmaddpg"])
def test_policies_find_the_relay(valley, name):
    episodes = Episodes(valley, NamedNoise(0, [0], range(3)))
    *_, last = play(episodes, find_policy(name).make(valley))
    assert last.service.bits.min() / valley.time.slot_s > REQUIRED_BPS
    assert sorted(last.service.backhaul.parent[:, 0]) in ([0, 2], [1, 2])
