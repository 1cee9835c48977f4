"""Deciding from its processes' exits when a run is over, and whether it failed."""

from collections.abc import Mapping, Sequence

from ag_comm_bringup.run.graph import NodeSpec
from ag_comm_sim.support.children import STUCK_AFTER_FINISHING, describe_exit

_BAD_INPUT = 2


class ExitTracker:
    def __init__(self, processes: Mapping[str, Sequence[NodeSpec]]) -> None:
        self.unfinished = {
            name for name, nodes in processes.items() if any(node.finishes for node in nodes)
        }
        self.flying = {
            name for name, nodes in processes.items() if any(node.flies for node in nodes)
        }
        self.dispensable = {
            name for name, nodes in processes.items() if all(node.is_dispensable for node in nodes)
        }
        self.failure = ""
        self._exited: set[str] = set()

    @property
    def decided(self) -> bool:
        """After a failure, drones first fly home by themselves."""
        return not (self.flying if self.failure else self.unfinished)

    def note_exit(self, name: str, code: int) -> None:
        code = 0 if code == -STUCK_AFTER_FINISHING else code
        if name in self.dispensable and code != _BAD_INPUT:  # which it meets only as it starts
            code = 0
        if name not in self._exited and (code or name not in self.unfinished):
            self.failure = self.failure or f"{name} {describe_exit(code)}"
        self._exited.add(name)
        self.unfinished.discard(name)
        self.flying.discard(name)
