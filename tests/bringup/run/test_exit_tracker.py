"""When a run of several processes is over, and whether it failed."""

import sys

import pytest

from ag_comm_bringup.run.exit_tracker import ExitTracker
from ag_comm_bringup.run.graph import NodeSpec

STICKS = """
import ctypes, rclpy, sys
from ag_comm_sim.nodes import programs
from ag_comm_sim.ros.node import GraphNode

class Brief(GraphNode):
    node_name = "brief"

    def configure(self):
        self.done, self.fault = True, sys.argv[1]

programs._LONGEST_SHUTDOWN_S = 1
rclpy.shutdown = lambda: ctypes.PyDLL(None).sleep(100)  # keeps the GIL, as rclpy does
sys.exit(programs.run_process([Brief]))
"""


@pytest.mark.parametrize(("fault", "failure"), [("", ""), ("broken", "world exited with code 1")])
def test_a_process_that_sticks_as_it_exits_ends_with_its_own_outcome(start, fault, failure):
    exits = ExitTracker({"world": [NodeSpec("world", "world", "/", {}, "world")]})
    exits.note_exit("world", start("-c", STICKS, fault, command=(sys.executable,)).process.wait(30))
    assert (exits.decided, exits.failure) == (True, failure)
