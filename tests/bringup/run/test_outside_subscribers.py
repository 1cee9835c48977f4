"""Nodes of one process pass messages among themselves, and anyone outside must still hear them all."""

import pytest
from ag_comm_msgs.msg import RunStatus
from rclpy.qos import DurabilityPolicy, QoSProfile

from ag_comm_sim.ros import topics
from ag_comm_sim.ros.messages import stamp_of
from ag_comm_sim.scenario_files import load_scenario
from support import assert_same_trace, result_of, sets

pytestmark = pytest.mark.system

# What `ros2 bag record` asks of publishers like ours.
AS_ROSBAG2 = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def test_a_late_recorder_with_a_queue_of_ten_misses_nothing_at_real_time(start, probe):
    overrides = ("users.count=2", "time.duration_s=4")
    run = start("run", *sets(*overrides), "--paused", "--no-report")
    probe.await_state(RunStatus.PAUSED)
    heard = {
        name: probe.collect(topic.message, f"/{name}", AS_ROSBAG2)
        for name, topic in topics.all_topics(load_scenario(overrides=overrides)).items()
        if topic.direct and not topic.latched and topic not in (topics.CLOCK, topics.UAV_STATE)
    }
    probe.until(lambda: all(heard.values()))  # slot 0, which closed before they subscribed
    probe.call("/world/resume")
    slots = {200_000_000 * (slot + 1) for slot in range(20)}
    probe.until(lambda: all(slots <= set(map(stamp_of, each)) for each in heard.values()))
    assert len(heard) == 5 + 2 * 3 + 2 * 4
    run.finish()


def test_a_user_among_hundreds_can_be_heard_and_the_result_is_evals(start, probe):
    scenario = sets("users.count=120", "uavs.count=3", "time={duration_s: 10, slot_s: 1}")
    powers = probe.collect(topics.RECEIVED_POWER.message, "/user_117/received_power", AS_ROSBAG2)
    run = start("run", *scenario, "--paused", "--rate=max", "--no-report", "--trace=ran.npz")
    assert len(probe.until(lambda: powers, timeout=120)[0].power) == 3
    assert ("policy", "/user_117") in probe.node.get_node_names_and_namespaces()
    probe.call("/world/resume")
    run.finish()
    result_of("eval", *scenario, "--episodes=1", "--trace=evaluated.npz")
    assert_same_trace("ran.npz", "evaluated.npz")
