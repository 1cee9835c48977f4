"""The site channel, against geometry worked out by hand and against the Fresnel integrals."""

import pickle

import numpy as np
import pytest
import torch
from scipy.special import fresnel

from ag_comm_sim.channels import make_channel
from ag_comm_sim.channels.links import Links
from ag_comm_sim.channels.site import table as table_module
from ag_comm_sim.channels.site.diffraction import path_loss_db, worst_edge
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.site.site_file import save_site
from ag_comm_sim.site.surface import Site

WAVELENGTH_M = 0.1499


def on_site(site, size_m, **radio):
    settings = {"site": site, "area": {"size_m": size_m}, "uavs": {"start_radius_m": 5}}
    return make_channel(Scenario.model_validate(settings | {"radio": radio}))


@pytest.fixture
def built(tmp_path):
    """A channel over layers that are functions of x and y."""

    def build(size_m=800, cells=400, ground=None, buildings=None, trees=None, **radio):
        x, y = np.meshgrid(*[(np.arange(cells) + 0.5) * size_m / cells - size_m / 2] * 2)
        layers = [np.float32(f(x, y) if f else 0 * x) for f in (ground, buildings, trees)]
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.site"
        save_site(path, Site(size_m, *layers))
        return on_site(str(path), size_m, **radio)

    return build


@pytest.fixture(scope="module")
def town():
    return on_site({"style": "hills", "seed": 3}, 700)


def link(user, uav):
    user, uav = np.array(user, float)[:, None, None], np.array(uav, float)[:, None, None]
    return Links.between(user, uav[:2], uav[2])


def loss_db(channel, user, uav):
    links = link(user, uav)
    distance_sq = links.ground_distance_sq + channel.height_above_users(links) ** 2
    return -10 * np.log10(channel.gain(links) * distance_sq).item()


def sees(channel, user, uav):
    return channel.line_of_sight(link(user, uav)).item()


def crowd(users=20, uavs=3, episodes=4):
    generator = np.random.default_rng(0)
    xy = (generator.uniform(-350, 350, (2, count, episodes)) for count in (users, uavs))
    return *xy, generator.uniform(60, 150, (uavs, episodes))


def edge_db(above_m, near_m, far_m):
    sine, cosine = fresnel(above_m * np.sqrt(2 / WAVELENGTH_M * (1 / near_m + 1 / far_m)))
    return -20 * np.log10(np.hypot(1 - cosine - sine, cosine - sine) / 2)


def ridge(middle_m, height_m):
    return lambda x, y: (height_m - np.abs(x - middle_m)).clip(min=0)


def block(east_m, height_m, half_m=10):
    return lambda x, y: height_m * (np.abs(x - east_m) < half_m) * (np.abs(y) < half_m)


@pytest.mark.parametrize("uav", [(0, 0, 100), (300, 0, 30), (-200, 250, 120)])
def test_open_ground_is_free_space_and_a_little_from_the_ground(built, uav):
    assert -1.5 < loss_db(built(), (0, 0), uav) <= 0


def test_a_ridge_takes_what_diffraction_says(built):
    channel = built(ground=ridge(101, 90))
    user, uav = (-299, 0), (351, 0, 40)
    expected = edge_db(90 - (1.5 + 38.5 * 400 / 650), 400, 250)
    assert expected > 35
    assert loss_db(channel, user, uav) == pytest.approx(expected, abs=2.5)
    assert not sees(channel, user, uav)
    between = path_loss_db(channel.scenario.surface, [*user, 1.5], uav, 2e9)
    assert between == pytest.approx(expected, abs=0.5)


def test_a_lower_carrier_bends_further(built):
    low, high = (built(carrier_hz=hz, ground=ridge(101, 90)) for hz in (8e8, 3.2e9))
    ends = (-299, 0), (351, 0, 40)
    assert loss_db(high, *ends) - loss_db(low, *ends) == pytest.approx(6, abs=1.5)


@pytest.mark.parametrize("layer", [{"ground": ridge(250, 140)}, {"buildings": block(150, 140)}])
def test_what_is_behind_the_uav_does_not_block(built, layer):
    channel = built(**layer)
    assert sees(channel, (-100, 0), (90, 0, 40))
    assert loss_db(channel, (-100, 0), (90, 0, 40)) < 0.5
    assert not sees(channel, (-100, 0), (395, 0, 40))


@pytest.mark.parametrize(("layer", "shape"), [("ground", ridge), ("buildings", block)])
def test_a_low_obstacle_blocks_though_a_higher_one_stands_behind_the_uav(built, layer, shape):
    channel = built(**{layer: lambda x, y: shape(-200, 40)(x, y) + shape(250, 290)(x, y)})
    assert not sees(channel, (-390, 0), (-80, 0, 30))
    assert sees(channel, (-390, 0), (-80, 0, 100))


def test_a_tower_more_than_a_kilometre_away_blocks(built):
    channel = built(size_m=3000, cells=500, buildings=block(200, 200, half_m=50))
    assert not sees(channel, (-1200, 0), (600, 0, 100))
    assert sees(channel, (-1200, 0), (600, 500, 100))


def test_the_wall_across_the_street_fills_a_shadow(built):
    def wall(west_m, height_m):
        return lambda x, y: height_m * (x > west_m) * (x < west_m + 16)

    ends = (0, 0), (150, 0, 110)
    alone = built(buildings=wall(6, 14))
    faced = built(buildings=lambda x, y: wall(6, 14)(x, y) + wall(-28, 25)(x, y))
    assert not sees(faced, *ends)
    assert loss_db(alone, *ends) > 15
    assert 3 < loss_db(faced, *ends) < 10  # a wall returns about a fifth of the power


def test_people_within_a_footprint_are_indoors(built):
    channel = built(channel={"indoor_loss_db": 21}, buildings=block(1, 20, half_m=9.5))
    for uav in ((0, 0, 100), (200, 50, 60)):
        assert loss_db(channel, (0, 0), uav) == pytest.approx(21, abs=2)
    # Two people in one cell, with the wall between them.
    assert loss_db(channel, (9.5, 0), (200, 0, 100)) == pytest.approx(21, abs=2.5)
    assert -4 < loss_db(channel, (10.5, 0), (200, 0, 100)) < 0  # the wall behind adds to it


def test_a_tree_overhead_takes_a_few_decibels(built):
    ends = (0, 0), (100, 0, 100)
    extra_db = loss_db(built(trees=block(0, 12)), *ends) - loss_db(built(), *ends)
    assert extra_db == pytest.approx(3.29, abs=0.01)


def test_line_of_sight_among_towers_agrees_with_an_exact_march():
    channel = on_site({"style": "high_rise"}, 800)
    site = channel.scenario.surface
    users, uavs = np.random.default_rng(1).uniform(-400, 400, (2, 2, 4000))
    outside = ~site.indoors.at(users) & ~site.indoors.at(uavs)
    users, uavs, ones = users[:, outside], uavs[:, outside], np.ones((1, outside.sum()))
    exact = worst_edge(site, np.vstack([users, 1.5 * ones]), np.vstack([uavs, 40 * ones]), 2e9) < 0
    found = channel.line_of_sight(Links.between(users[:, None], uavs[:, None], 40 * ones))[0, 0]
    assert np.mean(found == exact) > 0.98
    assert found[exact].mean() > 0.85


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("gradient", [False, True])
def test_torch_agrees_with_numpy(town, dtype, gradient):
    users, uavs, z = (torch.tensor(each, dtype=dtype) for each in crowd())
    gain = town.gain(Links.between(users, uavs.requires_grad_(gradient), z))
    assert gain.dtype == dtype
    expected = town.gain(Links.between(*crowd()))
    np.testing.assert_allclose(gain.detach(), expected, 2e-3 if gradient else 1e-4)


def test_the_gradient_is_the_slope_of_the_gain(town):
    users, uavs, z = map(torch.tensor, crowd(users=6, uavs=2, episodes=2))

    def log_gain(uavs, z):
        return town.gain(Links.between(users, uavs, z)).log()

    assert torch.autograd.gradcheck(log_gain, (uavs.requires_grad_(), z.requires_grad_()))


@pytest.mark.parametrize("z", [-50.0, 1.5, 100.0])
def test_the_gradient_is_small_right_over_a_user(built, z):
    uav = torch.tensor([0, 0, z]).reshape(3, 1, 1).requires_grad_()
    channel = built(buildings=block(14, 30))
    channel.gain(Links.between(torch.zeros(2, 1, 1), uav[:2], uav[2])).log().sum().backward()
    assert uav.grad.isfinite().all()
    assert z < 100 or uav.grad.abs().max() < 1


def test_the_gain_does_not_depend_on_what_was_surveyed_before(town, monkeypatch):
    users, uavs, z = crowd(users=40)
    together = town.gain(Links.between(users, uavs, z))
    monkeypatch.setattr(table_module, "_tables", {})
    monkeypatch.setattr(table_module, "MOST_BYTES", 20_000)  # so it starts again, and grows
    for user in reversed(range(40)):
        alone = town.gain(Links.between(users[:, [user], :1], uavs[..., :1], z[:, :1]))
        np.testing.assert_array_equal(alone[0], together[user, :, :1])
    np.testing.assert_array_equal(town.gain(Links.between(users, uavs, z)), together)


def test_links_of_any_shape(town):
    users, uavs, z = crowd()
    level = town.gain(Links.between(users[..., :1].repeat(4, 2), uavs, np.full_like(z, 90)))
    spare = town.gain(Links.between(users[..., :1], uavs, np.array(90.0)))
    np.testing.assert_array_equal(spare, level)
    heights = town.gain(Links.between(users[..., :1], uavs[..., :1], np.array([[90.0, 95.0]])))
    np.testing.assert_array_equal(heights[..., 0], level[..., 0])
    assert town.gain(Links.between(users[:, :0], uavs, z)).shape == (0, 3, 4)


def test_a_channel_is_copied_without_its_table(town):
    links = Links.between(*crowd())
    gain, packed = town.gain(links), pickle.dumps(town)
    assert len(packed) < 20_000
    np.testing.assert_array_equal(pickle.loads(packed).gain(links), gain)


@pytest.mark.parametrize(("size_m", "cells"), [(120, 60), (120, 20), (12, 2)])
def test_a_map_holds_the_gain_of_each_cell(built, size_m, cells):
    channel = built(size_m=size_m, cells=cells, buildings=block(20, 30))
    uavs = np.array([[50, -40], [10, 0], [60, 90]])
    maps, centres_m = channel.gain_map(uavs), channel.map_grid.centres_m
    user = centres_m[len(centres_m) // 2], centres_m[len(centres_m) // 3]
    found = maps[0, len(centres_m) // 3, len(centres_m) // 2]
    assert found == pytest.approx(channel.gain(link(user, uavs[:, 0])).item(), rel=1e-3)
    np.testing.assert_array_equal(maps[1], channel.gain_map(uavs[:, 1]))


def test_the_loss_between_two_points_is_the_same_both_ways(town):
    site = town.scenario.surface
    one, other = np.random.default_rng(2).uniform([-350, -350, 5], [350, 350, 60], (2, 50, 3))
    there = path_loss_db(site, one.T, other.T, 5.8e9)
    np.testing.assert_allclose(path_loss_db(site, other.T, one.T, 5.8e9), there, atol=1e-6)
    assert there.min() == pytest.approx(0)
    assert there.max() > 20
    assert path_loss_db(site, [0, 0, 200], [0, 0, 200], 5.8e9) == pytest.approx(0)


@pytest.mark.system
def test_a_compiled_function_may_call_the_channel(town):
    def gain(users, uavs, z):
        return 2 * town.gain(Links.between(users, uavs, z))

    ends = [torch.tensor(each) for each in crowd(users=7)]
    torch.testing.assert_close(torch.compile(gain, backend="eager")(*ends), gain(*ends))
