"""The meshes of Gazebo's world, read back from their files."""

import numpy as np
import pytest

from ag_comm_sim.scenario import Scenario
from ag_comm_sim.vehicles.gazebo import scenery
from ag_comm_sim.vehicles.gazebo.scenery import scenery_files


def facets(stl):
    """[N, 4, 3]: a normal and three corners."""
    assert len(stl) == 84 + 50 * int.from_bytes(stl[80:84], "little")
    return (
        np.frombuffer(stl, "u1", offset=84)
        .reshape(-1, 50)[:, :48]
        .copy()
        .view("<f4")
        .reshape(-1, 4, 3)
    )


@pytest.mark.parametrize("most_boxes", [20_000, 300])
def test_roofs_are_where_the_site_has_them_and_nothing_solid_is_higher(monkeypatch, most_boxes):
    monkeypatch.setattr(scenery, "MOST_BOXES", most_boxes)
    scenario = Scenario().changed(
        "site={style: high_rise}", "area.size_m=400", "uavs.start_radius_m=50"
    )
    site, files = scenario.surface, scenery_files(scenario, seen=True)

    def roofs(name):
        mesh = facets(files[name])
        assert len(mesh) <= 10 * most_boxes
        level = mesh[mesh[:, 0, 2] > 0.9, 1:]
        middles = level.mean(axis=1).T
        z, (column, row) = middles[2], ((middles[:2] + 200) // 2).clip(0, 199).astype(int)
        return z, site.tops_m()[row, column]

    drawn, true = roofs("buildings.stl")
    assert np.mean(np.abs(drawn - true) <= 0.5) > 0.75
    solid, true = roofs("solid.stl")
    assert (solid <= true).all()
    assert solid.max() > 30


def test_a_zone_is_a_wall_along_its_outline_and_only_where_it_is_seen():
    zones = (
        "airspace.no_fly=[{centre: [300, -200], radius_m: 150}, {centre: [9e4, 0], radius_m: 5}]"
    )
    scenario = Scenario().changed(zones)
    corners = facets(scenery_files(scenario, seen=True)["zones.stl"])[:, 1:].reshape(-1, 3)
    assert np.linalg.norm(corners[:, :2] - (300, -200), axis=1) == pytest.approx(150, abs=1.2)
    assert set(corners[:, 2]) == {0, 100}
    assert scenery_files(scenario, seen=False) == {}
