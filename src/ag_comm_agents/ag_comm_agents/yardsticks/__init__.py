"""Policies that do not learn, to measure learners against."""

from ag_comm_agents.policy import Policy
from ag_comm_agents.yardsticks.planner import Planner
from ag_comm_agents.yardsticks.simple import Centroid, Circle, CircleStrongest
from ag_comm_agents.yardsticks.uplink import Climb, Hover, Informed

YARDSTICKS: dict[str, type[Policy]] = {
    "circle-strongest": CircleStrongest,
    "circle": Circle,
    "centroid": Centroid,
    "planner": Planner,
    "hover": Hover,
    "climb": Climb,
    "informed": Informed,
}
