"""One user's actor. It reads nothing outside its own namespace."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ag_comm_agents.nodes.base import PolicyNode
from ag_comm_agents.policy import DecentralisedPolicy
from ag_comm_sim.episodes.state import Reception
from ag_comm_sim.ros import topics
from ag_comm_sim.ros.plain import Choice, Heard

_OWN_ROWS = ("power", "last_power", "last_choice", "last_bits")


class Choosers:
    """Some users' actors, which run as one batch once each has heard the slot.

    A policy takes row k from row k alone, as in `eval`, so this changes no choice.
    """

    def __init__(self, nodes: Sequence["UserPolicyNode"]) -> None:
        self._nodes = nodes
        self._users = range(nodes[0].index, nodes[0].index + len(nodes))
        self._stamp = -1
        self._heard: dict[int, Heard] = {}
        self._choices: list[int] = []

    def offer(self, node: "UserPolicyNode", heard: Heard) -> None:
        if heard.stamp != self._stamp:
            if heard.stamp < self._stamp and heard.slot > 0:
                return  # the others have moved on
            self._stamp = heard.stamp
            self._heard = {}
            self._choices = []
        if self._choices:  # slot 0 comes again
            node.request.publish(Choice(heard.stamp, self._choices[node.index - self._users.start]))
            return
        self._heard[node.index] = heard
        if len(self._heard) == len(self._nodes):
            first = self._nodes[0]
            first.begin(heard, self._users)
            self._choices = first.policy.choose(self._rows(), first.noise)[:, 0].tolist()
            for each, uav in zip(self._nodes, self._choices, strict=True):
                each.request.publish(Choice(heard.stamp, int(uav)))

    def _rows(self) -> Reception:
        heard = [self._heard[user] for user in self._users]
        whole = heard[0].reception
        assert whole
        own = slice(heard[0].row, heard[0].row + len(heard))
        # Equal messages from another process share one reception too, but all at its first row.
        if all(each.reception is whole for each in heard) and heard[-1].row == own.stop - 1:
            rows = {name: getattr(whole, name)[own] for name in _OWN_ROWS}
        else:
            rows = {
                name: np.stack([getattr(each.reception, name)[each.row] for each in heard])
                for name in _OWN_ROWS
            }
        return replace(whole, first_user=self._users.start, **rows)


class UserPolicyNode(PolicyNode):
    agent = "user"
    policy: DecentralisedPolicy

    def configure(self) -> None:
        super().configure()
        self.request = self.advertise(topics.ACCESS_REQUEST)
        self.follow(topics.RECEIVED_POWER, self._on_received_power)
        self.share_work([self])

    @classmethod
    def share_work(cls, nodes: Sequence["UserPolicyNode"]) -> None:
        choosers = Choosers(nodes)
        for node in nodes:
            node._choosers = choosers

    def _on_received_power(self, heard: Heard) -> None:
        if self.accepts(heard, heard.reception is not None, heard.stamp):
            self._choosers.offer(self, heard)
