"""The uplink UAV's actor. It reads its own pose and the strengths that it receives, and nothing else."""

import numpy as np
from ag_comm_msgs.msg import Strengths
from geometry_msgs.msg import PoseStamped

from ag_comm_agents.nodes.base import PolicyNode
from ag_comm_agents.policy import SensingPolicy
from ag_comm_sim.ros import messages, topics


class SensingPolicyNode(PolicyNode):
    agent = "uav"
    policy: SensingPolicy

    def configure(self) -> None:
        super().configure()
        self._command = self.advertise(topics.CMD_VEL)
        self._pose: PoseStamped | None = None
        self._strengths: Strengths | None = None
        self.listen(topics.UAV_POSE, self._on_pose)
        self.listen(topics.STRENGTHS, self._on_strengths)

    def _on_pose(self, pose: PoseStamped) -> None:
        if messages.read_xyz(pose.pose.position):
            self._pose = pose
            self._answer()

    def _on_strengths(self, message: Strengths) -> None:
        valid = (
            len(message.strength_dbm) == self.scenario.users.count
            and np.isfinite(message.strength_dbm).all()
        )
        if self.accepts(message, bool(valid)):
            self._strengths = message
            self._answer()

    def _answer(self) -> None:
        message, pose = self._strengths, self._pose
        if message and pose and messages.stamp_of(pose) >= messages.stamp_of(message):
            self._strengths = None
            self.begin(message, users=[])
            own_xyz = np.array(messages.read_xyz(pose.pose.position))[:, None]
            velocity = self.policy.steer(
                own_xyz, np.array(message.strength_dbm)[:, None], self.noise
            )
            messages.publish_twist(self._command, message.header, velocity[:, 0])
