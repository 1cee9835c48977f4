"""The airspace, its routes and the motion rules, against a measure that uses none of them."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import play
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.site.airspace import Airspace, Limits
from ag_comm_sim.site.routes import find_route
from ag_comm_sim.site.zones import Circle, Polygon
from ag_comm_sim.support.errors import InputError

TRIANGLE = [[-200, 60], [-60, 200], [-210, 230]]
ZONES = f"airspace.no_fly=[{{centre: [60, -40], radius_m: 45}}, {{polygon: {TRIANGLE}}}]"


def town(style, *more):
    """Two UAVs that start wherever is allowed."""
    from ag_comm_sim.flight.starts import open_starts

    base = [f"site={{style: {style}, seed: 1}}", "area.size_m=600", "uavs.altitude_m=60", ZONES]
    draft = load_scenario().changed(*base, "uavs.start_radius_m=100")
    places = open_starts(draft)[:2]
    starts = places[:, [places.shape[1] // 5, -places.shape[1] // 3]].T.tolist()
    return load_scenario("paper", [*base, f"uavs.start={starts}", *more])


def least_margins(scenario, path):
    """Over the floor, under the ceiling, beyond the clearance, and outside the zones, along a path [3, T]."""
    legs = zip(path.T[:-1], path.T[1:], strict=True)
    x, y, z = np.concatenate(
        [np.linspace(a, b, int(np.linalg.norm(b - a) / 1.5) + 2) for a, b in legs]
    ).T
    site, cell_m = scenario.surface, scenario.surface.cell_m
    column, row = (((each + 300) // cell_m).astype(int).clip(0, 299) for each in (x, y))
    height = z - site.ground_m[row, column]
    near = np.arange(-9, 10)
    columns, rows = (column[:, None] + near).clip(0, 299), (row[:, None] + near).clip(0, 299)
    east, north = (
        (np.abs((cells + 0.5) * cell_m - 300 - at[:, None]) - cell_m / 2).clip(min=0)
        for cells, at in ((columns, x), (rows, y))
    )
    above = (z[:, None, None] - site.tops_m()[rows[:, :, None], columns[:, None]]).clip(min=0)
    clearance = np.sqrt(east[:, None] ** 2 + north[:, :, None] ** 2 + above**2)
    in_triangle = shapely.contains_xy(shapely.Polygon(TRIANGLE), x, y).any()
    zones = min(np.hypot(x - 60, y + 40).min() - 45, -1 if in_triangle else 1)
    return np.array([height.min() - 30, 120 - height.max(), clearance.min() - 15, zones])


@pytest.mark.parametrize("style", ["high_rise", "hills"])
@pytest.mark.parametrize(("slot_s", "climb_mps"), [(0.5, 0), (2, 8), (40, 3)])
def test_no_hostile_flight_breaches_the_airspace(style, slot_s, climb_mps):
    scenario = town(style, f"time.slot_s={slot_s}", f"uavs.climb_mps={climb_mps}", "users.count=1")
    episodes = Episodes(scenario, NamedNoise(0, range(6), range(1)))
    generator, path = np.random.default_rng(0), [episodes.positions.uav_xyz]
    for slot in range(120):
        if slot % max(1, int(10 / slot_s)) == 0:
            velocity = generator.normal(0, 30 if slot_s < 10 else 3, (3, 2, 6))
        episodes.move(velocity)
        path.append(episodes.positions.uav_xyz)
    paths = np.stack(path, axis=-1).reshape(3, 12, -1).swapaxes(0, 1)
    margins = np.min([least_margins(scenario, each) for each in paths], axis=0)
    assert margins.min() >= -0.01
    assert margins[2:].min() < 10  # they did press against it
    assert np.ptp(paths[:, 0], axis=1).max() > 60


@pytest.mark.parametrize("climb_mps", [0, 3])
@pytest.mark.parametrize("policy", ["pmaddpg", "planner", "probe", "centroid", "circle"])
def test_policies_fly_around_a_zone_with_no_move_cancelled(policy, climb_mps):
    changes = [
        "area.size_m=1000",
        "time.slot_s=1",
        "uavs.start=[[-400, 0]]",
        "uavs.start_radius_m=400",
    ]
    changes += ["users.positions=[[400, 0], [410, 10]]", f"uavs.climb_mps={climb_mps}"]
    changes += [
        "airspace.no_fly=[{centre: [0, 0], radius_m: 200}, {centre: [0, -400], radius_m: 90}]"
    ]
    scenario = load_scenario("paper", changes)
    slots = list(
        play(Episodes(scenario, NamedNoise(0, [0], range(2))), find_policy(policy).make(scenario))
    )
    x, y, z = np.array([slot.positions.uav_xyz[:, 0, 0] for slot in slots]).T
    assert np.hypot(x - 405, y - 5).min() < 40
    assert min(np.hypot(x, y).min() - 200, np.hypot(x, y + 400).min() - 90) >= 0
    assert not any(slot.cancelled.any() for slot in slots)
    assert (z[-1] < 60) == (climb_mps > 0 and policy != "circle")


@settings(max_examples=25)
@given(seed=st.integers(0, 10**6), climbs=st.booleans())
def test_a_route_keeps_to_the_airspace(seed, climbs):
    scenario = TOWERS
    airspace, generator = scenario.allowed_airspace, np.random.default_rng(seed)
    places = np.vstack([generator.uniform(-290, 290, (2, 200)), generator.uniform(50, 110, 200)])
    start, goal = places[:, airspace.contains(places)].T[:2]
    route = find_route(airspace, start, goal, climbs)
    assert least_margins(scenario, np.column_stack([start, route, route[:, -1]])).min() >= -0.01
    assert climbs or (route[2] == start[2]).all()


TOWERS = town("high_rise")


def test_a_route_around_a_circle_is_nearly_the_shortest():
    airspace = Airspace(1000, Limits(), [Circle((0, 0), 200)])
    start, goal = np.array([-400.0, 0, 50]), np.array([400.0, 0, 50])
    route = np.column_stack([start, find_route(airspace, start, goal, climbs=False)])
    shortest = 2 * np.sqrt(400**2 - 200**2) + 200 * np.pi / 3
    assert route[:, -1] == pytest.approx(goal)
    assert 1 <= np.linalg.norm(np.diff(route), axis=0).sum() / shortest < 1.06


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(-40, 40), st.integers(-40, 40)), min_size=3, max_size=7))
def test_a_polygon_closes_the_cells_that_it_touches_and_no_others(corners):
    centres = np.arange(-45, 45, 3.0) + 1.3
    closed = Polygon(tuple(corners)).touches(centres, centres, 3.0)
    x, y = np.meshgrid(centres, centres)
    cells = shapely.box(x - 1.5, y - 1.5, x + 1.5, y + 1.5)
    inside = shapely.make_valid(shapely.Polygon(corners))
    outline = shapely.LineString([*corners, corners[0]])
    assert closed[
        shapely.intersects(cells, inside.buffer(-1e-6))
        | shapely.intersects(cells, outline.buffer(1e-9))
    ].all()
    assert shapely.intersects(cells[closed], shapely.convex_hull(outline).buffer(1e-6)).all()


def test_a_uav_that_was_blown_into_a_zone_may_only_leave_it():
    airspace, inside = (
        Airspace(1000, Limits(), [Circle((0, 0), 200)]),
        np.array([[180.0], [0], [50]]),
    )
    out, deeper = inside + np.array([[10], [0], [0]]), inside - np.array([[10], [0], [0]])
    assert airspace.allows(inside, out).item()
    assert not airspace.allows(inside, deeper).item()


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (
            ["airspace.no_fly=[{centre: [500, 0], radius_m: 50}]"],
            r"uav_0 .* \[500, 0\]: .*no-fly.*nearest",
        ),
        (["site={style: high_rise}", "uavs.altitude_m=31", "uavs.count=8"], "may not start"),
        (["site={style: suburb}", "uavs.altitude_m=20"], "below the 30 m"),
        (["site={style: suburb}", "uavs.altitude_m=150"], "above airspace.ceiling_m 120"),
        (["airspace={floor_m: 90, ceiling_m: 60}"], "ceiling_m is 60"),
        (["airspace.no_fly=[{centre: [0, 0]}]"], "centre with a radius_m"),
        (["uavs.start=[[0, 0], [3, 0]]"], "within the safe distance"),
        (["uavs.start=[[0, 0], [3000, 0]]"], "uavs.start.1 .* outside the field"),
    ],
)
def test_what_the_airspace_forbids_is_refused_before_anything_flies(changes, words):
    with pytest.raises(InputError, match=words):
        load_scenario("paper", changes)


@pytest.mark.parametrize(
    "model", ["random_walk", "straight", "waypoint", "gauss_markov", "hotspots"]
)
@pytest.mark.parametrize("slot_s", [0.4, 5])
def test_people_walk_on_open_ground_whatever_their_batch(model, slot_s):
    scenario = town("old_town", f"users.mobility.model={model}", f"time.slot_s={slot_s}")

    def paths(numbers):
        episodes = Episodes(
            scenario.changed("radio.channel.model=urban"), NamedNoise(0, numbers, range(10))
        )
        return np.array(
            [
                (episodes.move(np.zeros((2, 2, len(numbers)))), episodes.positions.user_xy)[1]
                for _ in range(40)
            ]
        )

    many = paths(range(3))
    column, row = ((many + 300) // 2).astype(int).clip(0, 299).swapaxes(0, 1)
    assert not scenario.surface.buildings_m[row, column].any()
    assert np.linalg.norm(np.diff(many, axis=0), axis=1).mean() > slot_s
    np.testing.assert_array_equal(paths([1])[..., 0], many[..., 1])


def test_a_long_stride_does_not_pass_through_a_thin_wall():
    from ag_comm_sim.mobility.streets import walk
    from ag_comm_sim.site.grid import Grid

    wall = Grid(np.eye(50, dtype=bool), 2.0)  # one cell thick, along y = x
    start = np.random.default_rng(0).uniform([[5], [-40]], [[40], [0]], (2, 200))
    end, stopped = walk(wall, start, start[::-1])
    assert (end[0] > end[1]).all()
    assert stopped.any(axis=0).all()
