"""A site travels with whatever is stored, and its people keep their names and places."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosbags.highlevel import AnyReader
from std_msgs.msg import UInt8MultiArray

import ag_comm as api
from ag_comm_bringup.results.flight import Flight, simulate
from ag_comm_bringup.sweep.grid import load_study
from ag_comm_bringup.sweep.work import execute
from ag_comm_sim.scenario.stored_site import SITE_NAME, site_of
from ag_comm_sim.site import library
from browser import content_of
from hillside import GROUND_Z, NAMES, ORIGIN, PLACES, save_hillside, save_scenario
from support import ag_comm, assert_same_trace, figures, result_of


@pytest.fixture(autouse=True)
def forget():
    """Calling it makes this process know as little of any site as a new one."""

    def forget():
        library._held.clear()
        library._carried.clear()

    forget()
    return forget


@pytest.fixture(scope="module")
def flown(tmp_path_factory):
    """A run and its bag, which were then moved. The site's file is gone."""
    folder = tmp_path_factory.mktemp("hill")
    scenario = save_scenario(folder / "input")
    stored = ("--out", folder / "first/run", "--record", folder / "first/bag")
    result = result_of("run", scenario, "--rate=max", "--no-report", *stored)
    shutil.rmtree(scenario.parent)
    return (folder / "first").rename(folder / "moved"), result


def rows_of(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_bag_replays_without_the_sites_file(flown):
    folder, result = flown
    again, other = api.replay(folder / "bag", "centroid", publish=False, trace="other.npz")
    assert figures(again.result) == figures(result)
    [evaluated] = api.evaluate(folder / "run", "centroid", episodes=1, trace="eval.npz")
    assert other.result["fair_mbit"] == evaluated.result["fair_mbit"]
    assert_same_trace("other.npz", "eval.npz")


def test_users_have_their_true_height_in_traces_and_topics(flown):
    with np.load(flown[0] / "run/trace.npz", allow_pickle=False) as trace:
        assert trace["user_z"][0, -1] == pytest.approx(GROUND_Z)
        assert trace["user_names"].tolist() == NAMES
        assert trace["slot_s"] == 0.2
    with AnyReader([flown[0] / "bag"]) as reader:
        last = {
            each.topic: reader.deserialize(data, each.msgtype)
            for each, _, data in reader.messages()
        }
    assert [user.z for user in last["/world/positions"].users] == pytest.approx(GROUND_Z)
    assert last["/user_1/pose"].pose.position.z == pytest.approx(GROUND_Z[1])
    assert last["/world/site"].data.tobytes() == (flown[0] / "run" / SITE_NAME).read_bytes()


def test_the_table_of_users_agrees_with_the_trace_and_with_eval(flown):
    run = flown[0] / "run"
    rows, rates = rows_of(run / "users.csv"), np.load(run / "trace.npz")["bits"][0] / 0.2

    def column(name):
        return [float(row[name]) for row in rows]

    assert [row["name"] for row in rows] == ["'=1+1", *NAMES[1:]]
    assert [row["indoors"] for row in rows] == ["False", "False", "True"]
    assert column("mean_rate_bps") == pytest.approx(rates.mean(axis=0), abs=1)
    assert column("served_share") == pytest.approx((rates >= 1.5e6).mean(axis=0))
    north_m = (np.array(column("latitude_deg")) - ORIGIN.latitude_deg) * 111_425
    assert north_m == pytest.approx(np.array(PLACES)[:, 1], abs=0.1)
    api.evaluate(run, episodes=1, users="users.csv")
    assert rows_of("users.csv") == [{"policy": "pmaddpg", **row} for row in rows]


def test_a_folder_with_another_site_than_its_own_is_refused(flown):
    shutil.copytree(flown[0] / "run", "run")
    save_hillside(Path("run", SITE_NAME), hall_m=13)
    with pytest.raises(api.InputError, match="damaged"):
        Flight.load(Path("run"))
    Path("run", SITE_NAME).unlink()
    with pytest.raises(api.InputError, match=r"hill\.site: no such site file"):
        api.report("run")


def test_a_stored_town_outlives_its_generator(monkeypatch, forget):
    scenario = api.load_scenario("{site: {style: hills}, area: {size_m: 300}, time: {slot_s: 20}}")
    flight = simulate(scenario, "circle-strongest")
    flight.result.update(reason="", realtime_factor=None, measured_users=[])  # as a run adds them
    flight.save(Path("run"))
    assert Flight.load(Path("run")).scenario == scenario
    forget()
    make_town = library.make_town
    monkeypatch.setattr(library, "make_town", lambda style, _, size: make_town(style, 1, size))
    again = Flight.load(Path("run")).flown_by("circle-strongest")
    assert figures(again.result) == figures(flight.result)
    assert site_of(again.scenario) != site_of(scenario)  # a new run gets the new town


@pytest.mark.system
def test_a_moved_training_folder_resumes_without_the_sites_file(forget):
    scenario = save_scenario(Path("input"))
    api.train(scenario, out="first", updates=2, overrides=["algo.episodes=2"])
    shutil.rmtree("input")
    Path("first").rename("moved")
    forget()
    assert api.train(out="moved", resume=True, updates=3).updates == 3
    Path("moved").rename("again")
    forget()
    [evaluated] = api.evaluate("again", episodes=1)
    assert evaluated.policy == "again"
    assert evaluated.scenario.surface.buildings_m.max() == 12
    save_hillside("other.site", hall_m=13)
    with pytest.raises(api.InputError, match="other scenario"):
        api.train(out="again", resume=True, overrides=["site=other.site"])


def test_a_study_finds_carries_and_watches_its_sites(forget):
    folder = save_scenario(Path("input")).parent
    save_hillside(folder / "tall.site", hall_m=40)
    sites = ["tall.site", {"file": "hill.site"}, {"style": "suburb"}]
    study = {
        "scenarios": ["hill.yaml", {"scenario": "hill.yaml", "vary": {"site": sites}}],
        "policies": ["circle-strongest"],
        "episodes": 2,
    }
    (folder / "study.yaml").write_text(json.dumps(study))
    before = load_study("input/study.yaml")[1]
    assert len(before) == 3  # the file's own site is also on the axis
    expected = [execute(run) for run in before]
    save_hillside(folder / "hill.site", hall_m=13)
    after = load_study("input/study.yaml")[1]
    assert [old.key == new.key for old, new in zip(before, after, strict=True)] == [
        False,
        True,
        True,
    ]
    shutil.rmtree(folder)
    forget()
    assert [execute(run) for run in before] == expected
    assert not any(outcome.error for outcome in expected)


@pytest.mark.system
def test_processes_give_the_same_trace_and_publish_the_site(flown, start, probe):
    """The plan is longer than a command line can be."""
    turn = np.linspace(0, 6.28, 4_000)
    zone = np.stack([np.cos(turn) - 100, np.sin(turn) - 120], axis=1).tolist()
    scenario = Flight.load(flown[0] / "run").scenario.model_dump(mode="json")
    scenario["airspace"]["no_fly"].append({"polygon": zone})
    Path("long.yaml").write_text(json.dumps(scenario))
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    heard = probe.collect(UInt8MultiArray, "/world/site", latched)
    run = start("run", "long.yaml", "--users-per-process=3", "--out=run", "--no-report")
    assert (
        probe.until(lambda: heard)[0].data.tobytes() == (flown[0] / "run" / SITE_NAME).read_bytes()
    )
    run.finish()
    assert_same_trace("run/trace.npz", flown[0] / "run/trace.npz")


@pytest.mark.system
def test_a_node_on_another_site_or_without_one_stops_the_run(start):
    scenario = save_scenario(Path("ground"))
    shutil.copytree("ground", "aboard")
    node = (
        "node",
        "uav_policy",
        "--ros-args",
        "-r",
        "__ns:=/uav_1",
        "-p",
        "scenario:=aboard/hill.yaml",
    )
    Path("aboard/hill.site").unlink()
    assert "copy it to this computer" in ag_comm(*node, code=2).stderr
    save_hillside("aboard/hill.site", hall_m=13)
    start(*node)
    failed = ag_comm("run", scenario, "--without=uav_1", code=1)
    assert "uav_1/policy is on another site" in failed.stderr


@pytest.mark.system
def test_a_replay_publishes_and_reports_without_the_sites_file(flown):
    assert figures(result_of("replay", flown[0] / "bag", "--rate=max")) == figures(flown[1])
    page = content_of(api.report(flown[0] / "bag", "bag.html"))
    assert page["scene"]["terrain"]["image"].startswith("data:image/webp")
