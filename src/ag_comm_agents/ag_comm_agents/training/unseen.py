"""The fixed episodes on which a training run scores its actors, as they would fly."""

from collections.abc import Callable

from ag_comm_agents.evaluation import evaluate
from ag_comm_agents.policy import Policy
from ag_comm_sim.scenario import Scenario

UNSEEN_PREFIX = "unseen/"  # of a curve's name, before the scenario's headline figure

_SEED = 2**40  # so that choosing a run by its curve leaves the episodes of `eval` unseen
_MOST_EPISODES, _PAIRS = 16, 640
_LONG_SLOT_S, _MOST_SLOTS = 2.0, 200


def unseen_score(scenario: Scenario, make_policy: Callable[[Scenario], Policy]) -> float:
    """The mean headline figure. To be quick, a downlink plays slots of 2 s, and 200 at most."""
    time = scenario.time
    slot_s = time.slot_s
    if scenario.direction.uavs_see_users:  # an uplink's policy counts its memory in slots
        slot_s = max(slot_s, min(_LONG_SLOT_S, time.duration_s / 10))
    slots = min(round(time.duration_s / slot_s), _MOST_SLOTS)
    quick = scenario.changed(f"time.slot_s={slot_s}", f"time.duration_s={slots * slot_s}")
    episodes = min(_MOST_EPISODES, max(2, _PAIRS // (scenario.uavs.count * scenario.users.count)))
    return float(evaluate(quick, make_policy, episodes, _SEED)[scenario.headline].mean())
