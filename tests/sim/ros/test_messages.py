"""The plain forms of messages, against rclpy's own serialiser."""

import numpy as np
from ag_comm_msgs import msg
from geometry_msgs.msg import Point, PoseStamped, TwistStamped
from hypothesis import given
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message

from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.ros import messages
from ag_comm_sim.ros.plain import Choice, Heard, Opening, Place, Velocity
from ag_comm_sim.scenario import Scenario

SCENARIO = Scenario().changed("users.count=3")
stamps = st.integers(0, 2**31 * 10**9 - 1)
vectors = st.tuples(*[st.floats(allow_nan=False)] * 3)


@given(stamp=stamps, frame=st.text("abc_/", max_size=20), xyz=vectors)
def test_a_pose_and_a_twist_read_and_write_as_rclpy_has_them(stamp, frame, xyz):
    pose = PoseStamped(header=messages.header(stamp))
    twist = TwistStamped(header=messages.header(stamp))
    messages.write_xyz(pose.pose.position, xyz)
    messages.write_xyz(twist.twist.linear, xyz)
    for message, form in ((pose, Place), (twist, Velocity)):
        assert deserialize_message(form(stamp, xyz).encode(), type(message)) == message
        message.header.frame_id = frame
        assert form.decode(serialize_message(message), SCENARIO) == form(stamp, xyz)


@given(stamp=stamps, uav=st.integers(-(2**31), 2**31 - 1))
def test_a_choice_is_an_access_request(stamp, uav):
    expected = msg.AccessRequest(header=messages.header(stamp), uav=uav)
    assert deserialize_message(Choice(stamp, uav).encode(), msg.AccessRequest) == expected
    assert Choice.decode(serialize_message(expected), SCENARIO) == Choice(stamp, uav)


@given(stamp=stamps, present=st.lists(st.booleans(), min_size=5, max_size=5))
def test_an_opening_is_a_positions_message(stamp, present):
    xyz = np.arange(15.0).reshape(3, 5, 1)
    mask = np.array(present, dtype=float)[:, None]
    positions = Positions(xyz[:, :2], xyz[:2, 2:], mask[:2], mask[2:])
    points = [Point(x=float(index), y=index + 5.0, z=index + 10.0) for index in range(5)]
    expected = msg.Positions(header=messages.header(stamp), episode=4, slot=7)
    expected.uavs = points[:2]
    expected.users = points[2:]
    expected.absent_uavs = [uav for uav in range(2) if not present[uav]]
    expected.absent_users = [user for user in range(3) if not present[2 + user]]
    data = Opening(stamp, 4, 7, positions, xyz[2, 2:, 0]).encode()
    assert deserialize_message(data, msg.Positions) == expected
    assert Opening.decode(serialize_message(expected), SCENARIO).encode() == data


def test_what_a_user_hears_passes_through_its_plain_form_and_nonsense_does_not():
    message = msg.ReceivedPower(header=messages.header(5), episode=1, slot=2, last_uav=1)
    message.power = [1e-9, 0.0]
    message.last_power = [2e-9, 3e-9]
    message.last_load = [1.0, 2.0]
    message.last_bits = 40.0
    heard = Heard.decode(serialize_message(message), SCENARIO)
    assert deserialize_message(heard.encode(), msg.ReceivedPower) == message
    message.backhaul_rate = [5e6, 0.0]
    fed = SCENARIO.changed("backhaul.gateways=[{at: [0, 0]}]")
    heard = Heard.decode(serialize_message(message), fed)
    assert deserialize_message(heard.encode(), msg.ReceivedPower) == message
    message.power = [float("nan"), 0.0]
    invalid = Heard.decode(serialize_message(message), SCENARIO)
    assert invalid.reception is Heard.decode(invalid.encode(), SCENARIO).reception is None
