"""Training algorithms. They need torch, so they are imported only when one is chosen."""

LEARNERS = {
    "pmaddpg": "ag_comm_agents.learners.pmaddpg:Pmaddpg",
}
