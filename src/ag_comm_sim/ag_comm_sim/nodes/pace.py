"""How slots relate to the wall clock. The world and the channel share these rules."""

from pydantic import Field

from ag_comm_sim.nodes.slot_barrier import SlotBarrier, T
from ag_comm_sim.ros.node import GraphNode, NodeParameters
from ag_comm_sim.run_options import shared

_KEEP_ACTION_S = 1.0
_SHARE_OF_SLOT = 0.4  # poses and answers each get this much of a wall-clock slot


class PacedParameters(NodeParameters):
    rate: float = shared("rate")
    lockstep: bool = Field(
        True, description="Wait for every answer; if false, follow the wall clock"
    )
    deadline_s: float = shared("deadline_s")


class PacedNode(GraphNode):
    parameters: PacedParameters

    @property
    def period_s(self) -> float:
        """Wall time from one slot to the next."""
        return self.scenario.time.slot_s / self.parameters.rate if self.parameters.rate else 0.0

    @property
    def keep_action_s(self) -> float:
        return 0.0 if self.parameters.lockstep else _KEEP_ACTION_S / self.parameters.rate

    def patience_s(self, answers: SlotBarrier[T]) -> float:
        """How long to wait for what `answers` lacks. A node that stays silent only gets real time."""
        if not self.parameters.lockstep:
            return _SHARE_OF_SLOT * self.period_s
        if answers.only_silent_missing:
            return min(self.parameters.deadline_s, self.scenario.time.slot_s)
        return self.parameters.deadline_s

    def departed(self, topic_names: list[str]) -> str:
        """Notices the end of a user's own node, which sends no heartbeat."""
        gone = [name for name in topic_names if not self.count_publishers(name)]
        return f"the node that published {gone[0]} is gone" if gone else ""
