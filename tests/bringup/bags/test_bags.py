"""Recording and replay, checked with the independent `rosbags` library."""

import json
import random
import resource
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import ag_comm_msgs
import numpy as np
import pytest
from ag_comm_msgs.msg import Positions, Rulings, RunStatus
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosgraph_msgs.msg import Clock

from ag_comm_bringup.bags.cdr import stamp_in
from ag_comm_bringup.bags.recording import Recording
from ag_comm_bringup.results.flight import Flight
from ag_comm_sim.ros.messages import stamp_of
from ag_comm_sim.support.errors import InputError
from support import ROOT, SMALL, ag_comm, assert_same_trace, figures, result_of, sets


def rewrite(
    source, storage=StoragePlugin.MCAP, keep=lambda topic: True, prefix="", lost_s=(0, 0), pack=None
):
    """The bag as another recorder would have stored it, on the wall clock."""
    writer = Writer("copy", version=9, storage_plugin=storage)
    if pack:
        writer.set_compression(pack, CompressionFormat.ZSTD)
    with AnyReader([source]) as reader, writer:
        copies = {
            each.id: writer.add_connection(
                prefix + each.topic, each.msgtype, typestore=reader.typestore
            )
            for each in reader.connections
            if keep(each.topic)
        }
        for connection, time_ns, data in reader.messages():
            lost = lost_s[0] <= stamp_in(data) / 1e9 < lost_s[1]
            if connection.id in copies and (not lost or "status" in connection.topic):
                writer.write(copies[connection.id], 1_700_000_000 * 10**9 + time_ns // 7, data)
    return "copy"


def test_rosbags_decodes_every_message(recorded):
    stamps = {}
    with AnyReader([recorded[0] / "bag"]) as reader:
        for connection, _, data in reader.messages():
            message = reader.deserialize(data, connection.msgtype)
            stamp = message.clock if connection.topic == "/clock" else message.header.stamp
            stamps.setdefault(connection.topic, set()).add((stamp.sec, stamp.nanosec))
            if connection.topic == "/uav_1/pose":
                last_x = message.pose.position.x
    assert last_x == np.load(recorded[0] / "run/trace.npz")["uav_xy"][0, -1, 1, 0]
    slotted = {
        topic: len(seen)
        for topic, seen in stamps.items()
        if topic not in ("/diagnostics", "/world/status")
    }
    assert len(slotted) == 6 + 2 * 3 + 3 * 4
    assert all(count == 100 + topic.endswith("setpoint") for topic, count in slotted.items()), (
        slotted
    )


def test_replay_publishes_the_run_again_and_gives_its_figures(recorded, start, probe):
    folder, flown = recorded
    clocks, positions = (
        probe.collect(Clock, "/again/clock"),
        probe.collect(Positions, "/again/world/positions"),
    )
    replay = start(
        "replay", folder / "bag", "--rate=20", "--namespace=again", "--trace=t.npz", "--json"
    )
    probe.until(lambda: positions and positions[-1].slot == 99 and clocks[-1].clock.sec == 20)
    assert figures(replay.result()) == figures(flown)
    assert_same_trace("t.npz", folder / "run/trace.npz")


@pytest.mark.parametrize("storage", [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
@pytest.mark.system
def test_another_recorders_bag_without_the_channels_topics(recorded, storage):
    copy = rewrite(
        recorded[0] / "bag",
        storage,
        lambda topic: "channel" not in topic and "link" not in topic,
        "/far/away",
    )
    assert figures(result_of("replay", copy, "--rate=max")) == figures(recorded[1])


@pytest.mark.parametrize("storage", [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
@pytest.mark.parametrize("pack", [CompressionMode.FILE, CompressionMode.MESSAGE])
def test_a_compressed_bag_gives_the_same_figures(recorded, storage, pack):
    copy = rewrite(recorded[0] / "bag", storage, lambda topic: "world" in topic, pack=pack)
    assert figures(Recording(copy).flight().result) == figures(recorded[1])


def test_a_killed_sqlite_recorder_whose_messages_are_still_in_the_log(recorded):
    rewrite(recorded[0] / "bag", StoragePlugin.SQLITE3, lambda topic: "world" in topic)
    with closing(sqlite3.connect("copy/copy.db3", isolation_level=None)) as database:
        database.executescript(
            """CREATE TEMP TABLE held AS SELECT * FROM messages; DELETE FROM messages;
            PRAGMA journal_mode=WAL; INSERT INTO messages SELECT * FROM held"""
        )
        shutil.copytree("copy", "run #1", ignore=shutil.ignore_patterns("metadata.yaml"))
    assert figures(Recording("run #1").flight().result) == figures(recorded[1])


def test_a_bags_type_hashes_are_those_that_ros_generated(recorded):
    prefixes = Path(ag_comm_msgs.__path__[0]).parents
    folder = next(filter(Path.is_dir, (each / "share/ag_comm_msgs/msg" for each in prefixes)))
    generated = {
        each["type_name"]: each["hash_string"]
        for file in folder.glob("*.json")
        for each in json.loads(file.read_text())["type_hashes"]
    }
    with AnyReader([recorded[0] / "bag"]) as reader:
        ours = {each.msgtype: each.digest for each in reader.connections if "ag_" in each.msgtype}
    assert len(ours) >= 9
    assert ours.items() <= generated.items()


@pytest.mark.system
def test_a_bag_of_recorded_tracks_plays_without_their_file():
    shutil.copy(ROOT / "examples/walkers.csv", ".")
    changes = sets("users.mobility.file=walkers.csv", "time.duration_s=2")
    flown = result_of("run", *changes, "--rate=max", "--no-report", "--record=bag")
    Path("walkers.csv").unlink()
    assert figures(result_of("replay", "bag", "--rate=max")) == figures(flown)


def test_a_recording_that_began_late_says_so_and_keeps_the_clock(recorded):
    flight = Recording(rewrite(recorded[0] / "bag", lost_s=(0, 10))).flight()
    assert (flight.result["status"], flight.result["slots"]) == ("partial", 51)
    assert flight.result["gaps_s"] == [[0, 9.8]]
    whole, other = np.load(recorded[0] / "run/trace.npz"), flight.flown_by("circle").trace
    assert np.array_equal(other["user_xy"][0, 49:], whole["user_xy"][0, 49:])
    assert np.array_equal(other["uav_xy"][0, 49], whole["uav_xy"][0, 49])


@pytest.mark.system
def test_a_gap_in_the_middle_keeps_its_time_and_is_named(recorded):
    copy = rewrite(recorded[0] / "bag", lost_s=(7, 13))
    whole, gap = np.load(recorded[0] / "run/trace.npz"), range(34, 64)
    flight = Recording(copy).flight()
    kept = np.delete(np.arange(100), gap)
    for name in ("uav_xy", "user_xy", "bits"):
        assert np.array_equal(flight.trace[name][0, kept], whole[name][0, kept])
    assert flight.result["total_mbit"] == pytest.approx(whole["bits"][0, kept].sum() / 1e6)
    assert flight.result["energy_kj"] == pytest.approx(0.7 * recorded[1]["energy_kj"], rel=0.05)

    done = ag_comm("replay", copy, "--policy=circle", "--no-publish", "--trace=t.npz")
    assert "a gap from 6.8 s to 12.8 s" in done.stdout + done.stderr
    assert "Service ended" not in done.stdout + done.stderr
    other, unbroken = np.load("t.npz"), Recording(recorded[0] / "bag").flight().flown_by("circle")
    assert np.array_equal(other["uav_xy"][0, kept], unbroken.trace["uav_xy"][0, kept])
    assert np.linalg.norm(np.diff(other["user_xy"][0], axis=0), axis=-1).max() <= 5 * 0.2
    assert not other["bits"][0, gap].any()

    flight.save(Path("run"))
    assert Flight.load(Path("run")).result == flight.result


@pytest.mark.system
def test_another_policy_flies_against_the_recorded_users(recorded):
    folder, flown = recorded
    original, other = result_of("replay", folder / "bag", "--policy=centroid", "--no-publish")
    expected = result_of("eval", *SMALL, "--policy=centroid", "--seed=3", "--episodes=1")
    assert figures(original) == figures(flown)
    assert figures(other) == pytest.approx(figures(expected))


@pytest.mark.system
def test_a_killed_recorder_leaves_all_but_its_last_second(start, probe):
    rulings = probe.collect(Rulings, "/world/rulings")
    run = start("run", "--set=users.count=2", "--record=bag", "--rate=4")
    probe.until(lambda: len(rulings) >= 50)
    run.process.kill()
    with Path("bag/bag_0.mcap").open("ab") as file:
        file.write(b"\x06\xff\x01\0\0\0\0\0\0half a chunk")
    replayed = result_of("replay", "bag", "--no-publish")
    assert replayed["status"] == "partial"
    assert replayed["slots"] >= stamp_of(rulings[-1]) // 200_000_000 - 20


@pytest.mark.system
def test_a_disk_that_fills_ends_the_run_clearly():
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    failure = ag_comm("run", "--record=bag", "--rate=20", code=1, preexec_fn=limit_files).stderr
    assert "cannot write" in failure
    assert "bag_0.mcap" in failure
    assert Recording("bag").flight().result["slots"] > 0


def test_a_bag_without_a_needed_topic_is_refused(recorded):
    copy = rewrite(recorded[0] / "bag", keep=lambda topic: "positions" not in topic)
    assert "no messages on world/positions" in ag_comm("replay", copy, code=2).stderr


@pytest.mark.system
def test_damage_is_reported_or_harmless(recorded):
    shutil.copytree(recorded[0] / "bag", "bag")
    file, generator = Path("bag/bag_0.mcap"), random.Random(0)
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])
    assert "damaged" in ag_comm("replay", "bag", code=2).stderr
    for _ in range(25):
        at = generator.randrange(len(whole))
        file.write_bytes(whole[:at] + generator.randbytes(4) + whole[at + 4 :])
        with suppress(InputError):
            assert figures(Recording("bag").flight().result) == figures(recorded[1])


@pytest.mark.system
@pytest.mark.parametrize(
    ("process", "slots"), [("recorder", 600), ("results", 600), ("recorder", 30)]
)
def test_a_process_that_stalls_at_full_speed_misses_nothing(start, probe, process, slots):
    scenario = sets("uavs.count=1", "users.count=1", f"time.duration_s={slots / 5}")
    options = ("--policy=circle-strongest", "--processes", "--rate=max", "--paused", "--no-report")
    run = start("run", *scenario, *options, "--record=bag", "--json")
    probe.await_state(RunStatus.PAUSED)
    stalled = run.child(process)
    stalled.suspend()
    probe.call("/world/resume")
    time.sleep(3)  # less than a node may miss its heartbeat for
    stalled.resume()
    result = run.result()
    assert (result["slots"], result["gaps_s"]) == (slots, [])
    with AnyReader([Path("bag")]) as bag:
        for topic in ("/world/rulings", "/channel/links", "/user_0/access_request"):
            messages = bag.messages(bag.topics[topic].connections)
            assert len({stamp_in(data) for _, _, data in messages}) == slots, topic
