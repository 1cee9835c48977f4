"""Reading a serialised pose, against rclpy's own serialiser."""

from geometry_msgs.msg import PoseStamped
from hypothesis import given
from hypothesis import strategies as st
from rclpy.serialization import serialize_message

from ag_comm_sim.ros import messages


@given(
    stamp=st.integers(0, 2**31 * 10**9 - 1),
    frame=st.text("abc_/", max_size=20),
    xyz=st.tuples(*[st.floats()] * 3),
)
def test_a_pose_reads_the_same_from_its_bytes(stamp, frame, xyz):
    pose = PoseStamped(header=messages.header(stamp))
    pose.header.frame_id = frame
    messages.write_xyz(pose.pose.position, xyz)
    expected = (stamp, messages.read_xyz(pose.pose.position))
    assert messages.read_pose(serialize_message(pose)) == expected
