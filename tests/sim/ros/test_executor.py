"""Our executor, under nodes that use the rest of rclpy. Each runs in a process of its own."""

import subprocess
import sys

NODE = """
import time
from std_srvs.srv import Trigger
from ag_comm_sim.nodes.programs import run_process
from ag_comm_sim.ros.node import GraphNode

class Busy(GraphNode):
    node_name = "busy"

    def configure(self):
        self.ticks, self.began = 0, time.monotonic()
        self.offer_service("ask", lambda: "an answer")
        self.timer = self.create_timer(0.02, self.tick)

    def tick(self):
        self.ticks += 1
        if self.ticks == 5:
            print("five ticks", time.monotonic() - self.began >= 0.1)
            self.destroy_timer(self.timer)
            self.create_guard_condition(self.ask).trigger()

    def ask(self):
        client = self.create_client(Trigger, "ask")
        assert client.wait_for_service(10)
        client.call_async(Trigger.Request()).add_done_callback(self.finish)

    def finish(self, future):
        print(future.result().message, self.ticks)
        self.done = True

class Awaiting(Busy):
    async def tick(self):
        pass
"""


def hosted(name):
    program = f"{NODE}\nraise SystemExit(run_process([{name}]))"
    return subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=60
    )


def test_timers_guards_and_clients_fire_even_if_made_while_it_spins():
    done = hosted("Busy")
    assert done.stdout.splitlines() == ["five ticks True", "an answer 5"], done.stderr
    assert done.returncode == 0


def test_what_it_cannot_serve_is_refused():
    done = hosted("Awaiting")
    assert done.returncode == 1
    assert "busy has an action or an async callback" in done.stderr
