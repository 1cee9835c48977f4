"""Heights, fences and straight returns on a site, without a flight."""

import random
from pathlib import Path

import numpy as np
import pytest
import shapely

from ag_comm_sim.scenario.fleet import load_fleet
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.site.grid import Grid
from ag_comm_sim.site.site_file import save_site
from ag_comm_sim.site.surface import Site
from ag_comm_sim.site.zones import Circle
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.vehicles.mavlink.fences import fence_problems
from ag_comm_sim.vehicles.mavlink.rehearsal import ground_around
from ag_comm_sim.vehicles.mavlink.stand_in.airframe import Airframe
from ag_comm_sim.vehicles.mavlink.straight_return import highest_on_the_way


@pytest.fixture
def slope():
    """It rises 1 m in 10 to the east, and its centre is 300 m above the sea."""
    ground = np.tile(np.arange(-50, 50, dtype=np.float32) / 5, (100, 1))
    origin = Origin(latitude_deg=43, longitude_deg=-3, altitude_m=300)
    save_site(Path("slope.site"), Site(200.0, ground, 0 * ground, 0 * ground, origin))
    return load_scenario("test-field", ["site=slope.site", "uavs.altitude_m=50"])


def test_a_fleet_file_must_agree_with_the_site_on_its_height(slope):
    def fleet(altitude_m):
        origin = f"{{latitude_deg: 43, longitude_deg: -3, altitude_m: {altitude_m}}}"
        drone = "{system_id: 1, connection: 'udpin:127.0.0.1:14540'}"
        return load_fleet(f"{{origin: {origin}, drones: [{drone}]}}", slope)

    assert fleet(304).origin.altitude_m == 304
    with pytest.raises(InputError, match="is 350, but the ground at the site's centre is 300 m"):
        fleet(350)
    assert load_fleet("", slope).origin == slope.origin  # a rehearsal's


def test_the_stand_in_comes_down_on_the_ground_where_it_is(slope):
    airframe = Airframe((43, -3, 300), random.Random(0))
    airframe.ground, airframe.position = ground_around(slope, np.zeros(3)), [0.0, 80.0, -20.0]
    for _ in range(400):
        airframe.fly((0, 0, 2), 0.05)
    assert not airframe.airborne
    assert airframe.true_place()[2] == pytest.approx(308, abs=0.3)


def test_a_stored_fence_may_lie_inside_a_no_fly_zone():
    area, zones = shapely.box(-100, -100, 100, 100), [Circle((20, 0), 30)]
    inside, across = ([(shapely.Point(20, 0).buffer(radius), False)] for radius in (25, 35))
    assert not list(fence_problems(inside, area, zones))
    assert "forbids part of the field" in next(fence_problems(across, area, zones))


@pytest.mark.parametrize("seed", range(3))
def test_no_straight_return_meets_anything_higher_than_was_found(seed):
    luck = np.random.default_rng(seed)
    tops = np.where(luck.random((60, 60)) < 0.004, luck.integers(10, 99, (60, 60)), 0)
    shifts = [(north, east) for north in range(3) for east in range(3)]
    widened = np.max([np.pad(tops, 1)[n : n + 60, e : e + 60] for n, e in shifts], axis=0)
    home, starts = luck.uniform(-120, 120, 2), luck.uniform(-120, 120, (2, 300))
    found = Grid(highest_on_the_way(Grid(widened, 4.0), home), 4.0).at(starts)
    ways = starts[..., None] + np.linspace(0, 1, 2_000) * (home[:, None] - starts)[..., None]
    column, row = ((ways + 120) // 4).astype(int)
    met = tops[row, column].max(axis=1)
    assert (found >= met).all()
    assert np.mean(found == met) > 0.6
