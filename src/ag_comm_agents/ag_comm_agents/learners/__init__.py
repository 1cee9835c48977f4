"""Training algorithms. They need torch, so they are imported only when one is chosen."""

LEARNERS = {
    "pmaddpg": "ag_comm_agents.learners.pmaddpg:Pmaddpg",
    "pmaddpg-structured": "ag_comm_agents.learners.pmaddpg_structured:StructuredPmaddpg",
    "pmaddpg-paper": "ag_comm_agents.learners.pmaddpg_paper:PmaddpgPaper",
    "ac-pmaddpg": "ag_comm_agents.learners.ac_pmaddpg:AcPmaddpg",
    "dqn-common": "ag_comm_agents.learners.dqn:CommonDqn",
    "dqn-distributed": "ag_comm_agents.learners.dqn:DistributedDqn",
    "apg": "ag_comm_agents.learners.apg:Apg",
    "apg-structured": "ag_comm_agents.learners.apg_structured:StructuredApg",
    "dpg": "ag_comm_agents.learners.dpg:Dpg",
    "dpg-paper": "ag_comm_agents.learners.dpg_paper:DpgPaper",
}
