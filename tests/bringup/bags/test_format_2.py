"""A stored run with a base, a backhaul and events. Its files are never edited."""

import numpy as np
import pytest

from ag_comm_bringup.bags.recording import Recording
from ag_comm_bringup.results.flight import Flight
from ag_comm_sim.flight.airframes import Phase
from support import DATA


def test_its_bag_and_its_folder_open_and_agree():
    stored = Flight.load(DATA / "format-2/run")
    replayed = Recording(DATA / "format-2/bag").flight()
    assert replayed.result["fair_mbit"] == pytest.approx(1165.353892356831)
    assert replayed.result["longest_gap_s"] == stored.result["longest_gap_s"] == 30
    assert replayed.events == stored.events
    assert stored.events[2].text == "uav_0 dropped out"
    for name in ("airframe_xyz", "airframe_battery", "backhaul_parent"):
        np.testing.assert_array_equal(replayed.trace[name], stored.trace[name])


def test_a_run_folder_of_format_1_gains_its_airframes(tmp_path):
    flight = Recording(DATA / "format-1/bag").flight()
    flight.save(tmp_path)
    released = ("uav_xy", "uav_z", "user_xy", "access", "bits", "user_present", "uav_present")
    np.savez(tmp_path / "trace.npz", **{name: flight.trace[name] for name in released})
    trace = Flight.load(tmp_path).trace
    np.testing.assert_array_equal(trace["airframe_xyz"][..., :2], trace["uav_xy"])
    assert (trace["airframe_phase"] == Phase.SERVING).all()
