"""Users on a built-in policy, for those who train only the UAVs."""

from typing import cast

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.policy import DecentralisedPolicy
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError

DEFAULT_USERS = "pmaddpg"


def users_policy(scenario: Scenario, name: str) -> DecentralisedPolicy:
    """The policy `name`, whose `choose` will be asked for one batch of episodes."""
    source = find_policy(name)
    if not source.decentralised:
        raise InputError(
            f"users: {name} decides for everyone at once; give a policy whose users choose for "
            f"themselves, such as {DEFAULT_USERS}, probe or circle-strongest"
        )
    return cast(DecentralisedPolicy, source.make(scenario))
