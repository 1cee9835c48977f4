"""Training algorithms. They need torch, so they are imported only when one is chosen."""

from typing import NamedTuple

LEARNERS = {
    "pmaddpg": "ag_comm_agents.learners.pmaddpg:Pmaddpg",
    "pmaddpg-structured": "ag_comm_agents.learners.pmaddpg_structured:StructuredPmaddpg",
    "pmaddpg-paper": "ag_comm_agents.learners.pmaddpg_paper:PmaddpgPaper",
    "ac-pmaddpg": "ag_comm_agents.learners.ac_pmaddpg:AcPmaddpg",
    "dqn-common": "ag_comm_agents.learners.dqn:CommonDqn",
    "dqn-distributed": "ag_comm_agents.learners.dqn:DistributedDqn",
    "apg": "ag_comm_agents.learners.apg:Apg",
    "apg-structured": "ag_comm_agents.learners.apg_structured:StructuredApg",
    "mappo": "ag_comm_agents.learners.ppo:Mappo",
    "ippo": "ag_comm_agents.learners.ppo:Ippo",
    "dpg": "ag_comm_agents.learners.dpg:Dpg",
    "dpg-recent": "ag_comm_agents.learners.dpg_recent:DpgRecent",
    "dpg-paper": "ag_comm_agents.learners.dpg_paper:DpgPaper",
}

NETWORK_KEYS = ("uav_actor", "user_actor", "critic")  # settings that name a user's own module
TAKE_OWN_NETWORKS = "mappo, ippo or pmaddpg-paper"


class EarlierForm(NamedTuple):
    """What a learner's name stood for in files of format 1, which still train that way."""

    learner: str  # its name today
    architecture: str
    own_settings: set[str]  # that the learner which took over its name lacks


EARLIER_FORMS = {
    "pmaddpg": EarlierForm(
        "pmaddpg-structured", "structured", {"pull_penalty", "logit_penalty", "users_head_start"}
    ),
    "apg": EarlierForm(
        "apg-structured",
        "structured",
        {"pull_penalty", "logit_penalty", "horizon", "softness", "load_weight", "rate"},
    ),
    "dpg": EarlierForm("dpg-recent", "locating", {"pull_penalty"}),
}
