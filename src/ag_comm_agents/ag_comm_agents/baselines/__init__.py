"""Policies that do not learn, to measure learners against."""

from ag_comm_agents.baselines.planner import Planner
from ag_comm_agents.baselines.probe import Probe
from ag_comm_agents.baselines.simple import Centroid, Circle, CircleStrongest
from ag_comm_agents.baselines.uplink import Climb, Hover, Informed
from ag_comm_agents.policy import Policy

BASELINES: dict[str, type[Policy]] = {
    "circle-strongest": CircleStrongest,
    "circle": Circle,
    "centroid": Centroid,
    "probe": Probe,
    "planner": Planner,
    "hover": Hover,
    "climb": Climb,
    "informed": Informed,
}
