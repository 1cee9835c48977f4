"""Backhaul links, routes and sharing, against values worked out by other means."""

import math

import numpy as np
import pytest
from scipy.optimize import linprog

from ag_comm_sim.channels.site.diffraction import worst_edge
from ag_comm_sim.episodes.engine import Engine
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.radio.backhaul import BackhaulModel
from ag_comm_sim.radio.flows import fair_rates
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError

RADIO = {"carrier_hz": 2e9, "bandwidth_hz": 20e6, "tx_power_dbm": 23, "noise_figure_db": 9}


def scenario_with(gateways, uavs=2, users=4, band="split", **backhaul):
    return Scenario.model_validate(
        {
            "area": {"size_m": 20_000},
            "uavs": {"count": uavs},
            "users": {"count": users},
            "radio": RADIO | {"band": band},
            "backhaul": {"gateways": gateways, **backhaul},
        }
    )


def on_a_line(uav_x, user_x, library=np.asarray, uav_active=None):
    uavs = np.array([[x, 0.0, 100.0] for x in uav_x]).T[..., None]
    users = np.array([[x, 0.0] for x in user_x]).T[..., None]
    return Positions(library(uavs), library(users), uav_active)


def served(scenario, positions, access):
    engine = Engine(scenario)
    return engine.serve(engine.open(positions), np.array(access)[:, None])


def test_a_link_has_the_capacity_of_its_budget():
    model = BackhaulModel(scenario_with([{"at": [0, 0]}]))
    loss_db = 20 * math.log10(4 * math.pi * 1000 * 5.8e9 / 299_792_458)
    snr_db = 23 - loss_db - (-174 + 10 * math.log10(20e6) + 7)
    ends = np.array([[0, 0, 5.0], [1000, 0, 5], [12_000, 0, 5]]).T
    assert model.capacity_bps(ends[:, :1], ends[:, 1:]) == pytest.approx(
        [20e6 * 0.6 * math.log2(1 + 10 ** (snr_db / 10)), 0]
    )


def test_a_uav_out_of_range_is_fed_through_another_and_is_silent_without_it():
    scenario = scenario_with([{"at": [-9000, 0]}])
    _, service = served(scenario, on_a_line([-3000, 3000], [3000] * 4), [1] * 4)
    assert service.backhaul.parent[:, 0].tolist() == [2, 0]
    assert service.backhaul.flow_bps[:, 0] == pytest.approx(service.backhaul.capacity_bps.min())
    alone = on_a_line([-3000, 3000], [3000] * 4, uav_active=np.array([[0.0], [1.0]]))
    state, service = served(scenario, alone, [1] * 4)
    assert service.backhaul.parent[:, 0].tolist() == [-1, -1]
    assert service.access[:, 0].tolist() == [-1] * 4
    assert not service.bits.any()
    assert not state.reception.power.any()


def test_a_gateway_is_shared_by_users_and_not_by_uavs():
    scenario = scenario_with([{"at": [0, 0], "capacity_bps": 8e6}])
    state, service = served(scenario, on_a_line([-200, 200], [-200, 200, 200, 200]), [0, 1, 1, 1])
    assert service.bits[:, 0] / scenario.time.slot_s == pytest.approx(2e6)
    assert state.reception.backhaul_bps[:, 0] == pytest.approx([2e6, 6e6])


def test_uavs_spread_over_gateways():
    gateways = [{"at": [x, 0], "capacity_bps": 5e6} for x in (0, 600)]
    _, service = served(scenario_with(gateways), on_a_line([0, 100], [0, 0, 99, 99]), [0, 0, 1, 1])
    assert service.backhaul.gateway_flow_bps[:, 0] == pytest.approx([5e6, 5e6])


def test_a_mere_relay_takes_no_users_and_no_band():
    ample = {"gateways": [{"at": [0, 0], "capacity_bps": 1e12}], "bandwidth_hz": 1e9}
    with_relay = scenario_with(**ample, relays=[0])
    _, service = served(with_relay, on_a_line([0, 100], [0, 50, 90, 99]), [0, 1, 1, 1])
    alone = with_relay.model_copy(update={"backhaul": None})
    _, expected = served(alone, on_a_line([100], [50, 90, 99]), [0, 0, 0])
    assert service.bits[:, 0].tolist() == [0, *expected.bits[:, 0]]


def random_case(seed, episodes=20):
    draws = np.random.default_rng(seed)
    uavs, users = int(draws.integers(1, 10)), int(draws.integers(1, 30))
    gateways = [
        {"at": draws.uniform(-5e3, 5e3, 2).tolist(), "capacity_bps": 10 ** draws.uniform(6, 8)}
        for _ in range(draws.integers(1, 4))
    ]
    band = ("split", "by_load", "shared")[seed % 3]
    scenario = scenario_with(gateways, uavs, users, band, relays=[0] * (seed % 2 and uavs > 1))
    uav_xyz = draws.uniform(-9e3, 9e3, (3, uavs, episodes))
    uav_xyz[2] = 100
    access = draws.integers(uavs, size=(users, episodes))
    user_xy = np.take_along_axis(uav_xyz[:2], access[None], axis=1)
    user_xy = user_xy + draws.normal(0, 2000, user_xy.shape)
    present = [(draws.random((count, episodes)) < 0.9) * 1.0 for count in (uavs, users)]
    return scenario, Positions(uav_xyz, user_xy, *present), access


def route_of(uav, parent):
    """The nodes whose links carry a UAV's traffic."""
    nodes = [uav]
    while nodes[-1] < len(parent):
        nodes.append(parent[nodes[-1]])
        assert nodes[-1] >= 0
        assert len(nodes) <= len(parent) + 1
    return nodes


@pytest.mark.parametrize("seed", range(24))
def test_no_flow_exceeds_a_link_or_a_gateway(seed):
    scenario, positions, access = random_case(seed)
    engine, uavs = Engine(scenario), scenario.uavs.count
    state, service = engine.serve(engine.open(positions), access)
    model, flows, slot_s = engine.radio.backhaul, service.backhaul, scenario.time.slot_s
    unlimited = engine.radio.serve(
        state.power, service.access, positions.uav_active, positions.user_active
    ).bits
    nodes_xyz = model.nodes_xyz(positions.uav_xyz)
    for episode, parent in enumerate(flows.parent.T):
        xyz, rate = nodes_xyz[..., episode], service.bits[:, episode] / slot_s
        capacity = np.append(model.capacity_bps(xyz[:, :uavs], xyz[:, parent]), model.gateway_bps)
        carries = np.zeros((len(capacity), len(rate)), bool)
        for user, uav in enumerate(service.access[:, episode]):
            carries[route_of(uav, parent) if uav >= 0 else [], user] = True
        flow = carries @ rate
        assert (flow <= capacity * (1 + 1e-12)).all()
        assert not flow[:uavs][positions.uav_active[:, episode] == 0].any()
        assert not rate[~carries.any(axis=0)].any()
        assert flow == pytest.approx(
            [*flows.flow_bps.T[episode], *flows.gateway_flow_bps.T[episode]]
        )
        # Max-min fairness: whoever is slowed is among the fastest on some full link.
        fastest = (carries * rate).max(axis=1, keepdims=True)
        at_bottleneck = carries & np.isclose(flow, capacity)[:, None] & np.isclose(rate, fastest)
        assert (at_bottleneck.any(axis=0) | (service.bits == unlimited)[:, episode]).all()
    assert (service.bits <= unlimited * (1 + 1e-12)).all()


def test_sharing_wastes_nothing():
    scenario, positions, access = random_case(4, episodes=5)
    routes = BackhaulModel(scenario).routes(positions.uav_xyz)
    wanted = np.random.default_rng(0).uniform(0, 5e6, access.shape)
    for episode, rate in enumerate(fair_rates(routes, access, wanted).T):
        uav = access[:, episode]
        bounds = [(0, most) for most in wanted[:, episode] * routes.serving[uav, episode]]
        carries, capacity = routes.carries[:, uav, episode], routes.capacity_bps[:, episode]
        best = linprog(-np.ones(len(uav)), carries, capacity, bounds=bounds)
        assert rate.sum() == pytest.approx(-best.fun)


@pytest.mark.parametrize("seed", [4, 5, 7])
def test_an_episode_does_not_depend_on_its_batch(seed):
    scenario, positions, access = random_case(seed)
    engine = Engine(scenario)
    together, _ = engine.serve(engine.open(positions), access)
    parts = (positions.uav_xyz, positions.user_xy, positions.uav_active, positions.user_active)
    for one in (np.s_[..., episode : episode + 1] for episode in range(20)):
        alone, _ = engine.serve(engine.open(Positions(*(each[one] for each in parts))), access[one])
        assert np.array_equal(alone.service.bits, together.service.bits[one])
        assert np.array_equal(alone.reception.backhaul_bps, together.reception.backhaul_bps[one])


def test_torch_agrees_and_pulls_a_relay_toward_its_weaker_link():
    torch = pytest.importorskip("torch")
    scenario = scenario_with([{"at": [-4000, 0]}])
    _, expected = served(scenario, on_a_line([-1000, 4000], [4000] * 4), [1] * 4)
    positions, engine = on_a_line([-1000, 4000], [4000] * 4, torch.tensor), Engine(scenario)
    positions.uav_xyz.requires_grad_()
    _, service = engine.serve(engine.open(positions), torch.ones(4, 1, dtype=torch.int64))
    assert service.bits.detach().numpy() == pytest.approx(expected.bits)
    service.total_bits.sum().backward()
    assert positions.uav_xyz.grad[0, 0] > 0 > positions.uav_xyz.grad[0, 1]


def test_the_march_finds_what_every_sample_would():
    site = Scenario.model_validate({"site": {"style": "hills"}, "area": {"size_m": 1000}}).surface
    draws = np.random.default_rng(0)
    one, other = (
        np.vstack([xy, site.ground.at(xy) + draws.uniform(2, 120, 200)])
        for xy in draws.uniform(-520, 520, (2, 2, 200))
    )
    for start, end, found in zip(one.T, other.T, worst_edge(site, one, other, 3e9), strict=True):
        steps = math.ceil(math.dist(start[:2], end[:2]) / (site.cell_m / 2))
        share = (np.arange(steps) + 0.5) / steps
        x, y, z = start[:, None] + (end - start)[:, None] * share
        cell = site.ground.cell_of(y), site.ground.cell_of(x)
        height_m = site.ground_m[cell] + site.buildings_m[cell] - z
        first_m, second_m = math.dist(start, end) * np.array([share, 1 - share])
        fresnel = height_m * np.sqrt(2 * 3e9 / 299_792_458 * (1 / first_m + 1 / second_m))
        assert found == pytest.approx(fresnel.max())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("backhaul.relays=[2]", "goes past 1"),
        ("backhaul.relays=[0, 1]", "leaves none to serve"),
        ("backhaul.gateways=[]", "at least 1"),
        ("backhaul.gateways=[{at: [2e5, 0]}]", "outside the field"),
        ("backhaul.gateways=[{at: {latitude_deg: 43, longitude_deg: -3}}]", "origin"),
    ],
)
def test_bad_settings_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        scenario_with([{"at": [0, 0]}]).changed(change)
