"""Every topic and service of the graph, with its type and its QoS."""

from dataclasses import dataclass
from typing import Any

from ag_comm_msgs import msg, srv
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, TwistStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from std_msgs.msg import UInt8MultiArray
from std_srvs.srv import Trigger

from ag_comm_sim.scenario import Scenario

# Publishers keep a short history, so that a `ros2 bag record` that is slow to connect misses nothing.
KEPT = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Subscribers ask for none, so that they also match a plain publisher in a user's own node.
FRESH = QoSProfile(depth=100)
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# For what is worthless once late, and must not be resent after a gap in the network.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
# The recorder reads in batches, so its queues are deep.
FOR_RECORDING = QoSProfile(depth=2_000)
KEPT_FOR_RECORDING = QoSProfile(depth=2_000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
BEST_EFFORT = QoSProfile(depth=2_000, reliability=ReliabilityPolicy.BEST_EFFORT)

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Topic:
    pattern: str  # relative to the run's namespace; {} stands for an agent's number
    message: Any
    latched: bool = False
    direct: bool = False  # whether nodes of one process pass it among themselves, without DDS

    def name(self, index: int | None = None) -> str:
        return self.pattern.format(index)


CLOCK = Topic("clock", Clock, direct=True)
DIAGNOSTICS = Topic("diagnostics", DiagnosticArray)
TICK = Topic("world/tick", msg.Tick, direct=True)
POSITIONS = Topic("world/positions", msg.Positions, direct=True)
RULINGS = Topic("world/rulings", msg.Rulings, direct=True)
STATUS = Topic("world/status", msg.RunStatus, latched=True)
SITE = Topic("world/site", UInt8MultiArray, latched=True)  # the bytes of a site file
LINKS = Topic("channel/links", msg.Links, direct=True)
METRICS = Topic("channel/metrics", msg.Metrics, direct=True)
UAV_POSE = Topic("uav_{}/pose", PoseStamped, direct=True)
UAV_STATE = Topic("uav_{}/state", msg.VehicleState, direct=True)
UAV_HOME = Topic("uav_{}/home", msg.Home, latched=True)
ORDER = Topic("uav_{}/order", msg.Order, latched=True, direct=True)
REPORT = Topic("uav_{}/report", msg.VehicleReport, latched=True, direct=True)
CMD_VEL = Topic("uav_{}/cmd_vel", TwistStamped, direct=True)
SETPOINT = Topic("uav_{}/setpoint", TwistStamped, direct=True)
STRENGTHS = Topic("uav_{}/strengths", msg.Strengths, direct=True)
SIMULATED_POSE = Topic("uav_{}/gazebo/pose", PoseStamped, direct=True)
SIMULATED_VELOCITY = Topic("uav_{}/gazebo/velocity", TwistStamped, direct=True)
USER_POSE = Topic("user_{}/pose", PoseStamped, direct=True)
LINK = Topic("user_{}/link", msg.ReceivedPower, direct=True)
RECEIVED_POWER = Topic("user_{}/received_power", msg.ReceivedPower, direct=True)
ACCESS_REQUEST = Topic("user_{}/access_request", msg.AccessRequest, direct=True)


@dataclass(frozen=True)
class Service:
    name: str  # relative to the run's namespace
    kind: Any


PAUSE = Service("world/pause", Trigger)
RESUME = Service("world/resume", Trigger)
STEP = Service("world/step", Trigger)
RESET = Service("world/reset", Trigger)
STOP = Service("world/stop", Trigger)
ADD_CROWD = Service("world/add_crowd", srv.Crowd)
MOVE_CROWD = Service("world/move_crowd", srv.Crowd)
COMMANDS = {
    command: Service(f"fleet/{command}", srv.Command)
    for command in ("hold", "resume", "return", "land", "confirm_swap", "fail")
}


def all_topics(scenario: Scenario) -> dict[str, Topic]:
    """What a bag holds, by name."""
    shared = [CLOCK, DIAGNOSTICS, TICK, POSITIONS, RULINGS, STATUS, LINKS, METRICS]
    shared += [SITE] if scenario.site else []
    uavs, users = range(scenario.uavs.count), range(scenario.users.count)
    airframes = range(scenario.airframes)
    owners = {
        **dict.fromkeys((UAV_POSE, UAV_STATE, UAV_HOME, ORDER, REPORT, SETPOINT), airframes),
        CMD_VEL: uavs,
        STRENGTHS: range(0) if scenario.direction.uavs_see_users else uavs,
        USER_POSE: users,
        **dict.fromkeys((LINK, RECEIVED_POWER, ACCESS_REQUEST), scenario.choosing_users),
    }
    return {topic.name(): topic for topic in shared} | {
        topic.name(index): topic for topic, indices in owners.items() for index in indices
    }
