"""Your own node for UAV 1, in plain rclpy. Start it beside `ag-comm run --without uav_1`."""

import math

import rclpy
from ag_comm_msgs.msg import Positions
from geometry_msgs.msg import TwistStamped

from ag_comm_sim.nodes.network import confine_discovery

confine_discovery()  # stay on this host, as the rest of the graph does
rclpy.init()
node = rclpy.create_node("chase_nearest")
commands = node.create_publisher(TwistStamped, "uav_1/cmd_vel", 10)


def on_positions(positions: Positions) -> None:
    me = positions.uavs[1]
    user = min(positions.users, key=lambda user: math.hypot(user.x - me.x, user.y - me.y))
    command = TwistStamped(header=positions.header)  # the stamp says which slot this answers
    command.twist.linear.x = user.x - me.x  # m/s; the world caps the speed
    command.twist.linear.y = user.y - me.y
    commands.publish(command)


node.create_subscription(Positions, "world/positions", on_positions, 10)
try:
    rclpy.spin(node)
except (KeyboardInterrupt, rclpy.executors.ExternalShutdownException):
    node.destroy_node()
