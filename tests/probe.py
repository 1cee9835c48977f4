"""A plain rclpy node, on rclpy's own executor, that watches and prods a running graph."""

import rclpy
from ag_comm_msgs.msg import RunStatus
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_srvs.srv import Trigger

from ag_comm_sim.nodes.network import confine_discovery
from support import wait_until


class Probe:
    def __enter__(self):
        confine_discovery()
        self._context = rclpy.Context()
        self._context.init(args=["--ros-args", "--disable-external-lib-logs"])
        self.node = rclpy.create_node("probe", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        return self

    def __exit__(self, *_):
        self.node.destroy_node()
        self._context.shutdown()

    def collect(self, message, topic, qos=1000):
        heard = []
        self.node.create_subscription(message, topic, heard.append, qos)
        return heard

    def until(self, condition, timeout=60):
        return wait_until(condition, timeout, lambda: self._executor.spin_once(timeout_sec=0.02))

    def statuses(self, namespace=""):
        latched = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        return self.collect(RunStatus, f"{namespace}/world/status", latched)

    def await_state(self, state, namespace=""):
        heard = self.statuses(namespace)
        return self.until(lambda: next((each for each in heard if each.state == state), None))

    def call(self, service):
        client = self.node.create_client(Trigger, service)
        self.until(client.service_is_ready)
        answer = client.call_async(Trigger.Request())
        self.until(answer.done, timeout=10)
        return answer.result()
