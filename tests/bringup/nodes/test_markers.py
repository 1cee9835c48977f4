"""What RViz is told of a site."""

from pathlib import Path

import numpy as np
import pytest
from rclpy.qos import DurabilityPolicy, QoSProfile
from visualization_msgs.msg import MarkerArray

from ag_comm_bringup.nodes.site_markers import site_markers
from ag_comm_sim.scenario_files import load_scenario
from hillside import GROUND_Z, NAMES, save_scenario


def points_of(markers, name):
    return np.array([(p.x, p.y, p.z) for each in markers if each.ns == name for p in each.points])


def test_the_ground_the_hall_and_the_zone_are_where_they_belong():
    markers = list(site_markers(load_scenario(save_scenario(Path("input")))))
    assert len({each.id for each in markers}) == len(markers)
    ground, hall, zone = (points_of(markers, name) for name in ("ground", "buildings", "no_fly"))
    assert ground[:, 2] == pytest.approx(ground[:, 0] / 10, abs=0.11)
    assert hall.mean(axis=0) == pytest.approx([50, 100, 5 + 12 / 2], abs=0.6)
    assert np.hypot(*(zone[:, :2] - [-100, -120]).T) == pytest.approx(40, abs=0.1)
    assert (zone[:, 2] - zone[:, 0] / 10).max() == pytest.approx(120, abs=0.11)


@pytest.mark.system
def test_a_run_publishes_its_site_and_its_users_on_the_ground(start, probe):
    latched = QoSProfile(depth=500, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    site = probe.collect(MarkerArray, "/site_markers", latched)
    frames = probe.collect(MarkerArray, "/markers")
    start("run", save_scenario(Path("input")), "--paused")
    probe.until(lambda: frames and "buildings" in (each.markers[0].ns for each in site))
    assert points_of(frames[-1].markers, "users")[:, 2] == pytest.approx(GROUND_Z)
    assert [each.text for each in frames[-1].markers if each.ns == "names"] == NAMES
