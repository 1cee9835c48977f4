"""Keeping a simulation from running away from those who only listen, such as a recorder."""

import math
from collections.abc import Sequence

from ag_comm_sim.ros import topics
from ag_comm_sim.ros.outlet import Outlet

LOOK_AGAIN_S = 0.002

# A publisher can resend only the messages that it still keeps.
_SLOTS_PER_CHECK = topics.KEPT.depth * 3 // 4
_PATIENCE_S = 8.0  # a subscriber that was killed never answers


class Backlog:
    """Lockstep waits for answers, but a listener gives none, so this asks DDS what has arrived."""

    def __init__(self, outlets: Sequence[Outlet], episode_slots: int) -> None:
        self._outlets = outlets
        self._episode_slots = episode_slots
        self._give_up_at = math.inf

    def holds_back(self, slots: int, now: float) -> bool:
        """Whether to wait, with that many slots played."""
        if slots % _SLOTS_PER_CHECK and slots != self._episode_slots:
            return False
        self._give_up_at = min(self._give_up_at, now + _PATIENCE_S)
        if now < self._give_up_at and not all(each.has_arrived() for each in self._outlets):
            return True
        self._give_up_at = math.inf
        return False
