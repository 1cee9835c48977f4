"""The air between UAVs and users: who hears what, and who gets how much."""

import math
import time
from functools import partial
from typing import Any

import numpy as np
from ag_comm_msgs import msg
from pydantic import Field

from ag_comm_sim.arrays import Array
from ag_comm_sim.nodes.pace import PacedNode, PacedParameters
from ag_comm_sim.nodes.real_users import Receivers
from ag_comm_sim.nodes.slot_barrier import SlotBarrier
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.radio import RadioModel, Service, watts_to_dbm
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.state import Reception


class ChannelParameters(PacedParameters):
    fleet: str = Field("", description="A fleet file that lists users with measured power")


class ChannelNode(PacedNode):
    node_name = "channel"
    parameters_model = ChannelParameters
    parameters: ChannelParameters

    def configure(self) -> None:
        self._uplink = self.scenario.kind == "uplink"
        users = 0 if self._uplink else self.scenario.users.count  # those who choose
        self._receivers = Receivers(self, self.parameters.fleet)
        self._requests: SlotBarrier[int] = SlotBarrier(
            users, messages.slot_ns(self.scenario), self.keep_action_s
        )
        self._opening: msg.Positions | None = None
        self._outcome: tuple[msg.Links, msg.Metrics] | None = None
        self._power: Array = None
        self._service: Service | None = None
        self._links, self._metrics = self.advertise(topics.LINKS), self.advertise(topics.METRICS)
        self._link_of = [self.advertise(topics.LINK, user) for user in range(users)] or [
            self.advertise(topics.STRENGTHS)
        ]
        self.listen(topics.POSITIONS, self._on_positions)
        for user in range(users):
            self.listen(topics.ACCESS_REQUEST, partial(self._on_request, user), user)

    def waiting_for(self) -> list[str]:
        if self._opening is None:
            return [topics.POSITIONS.name()]
        missing = self._requests.missing if self._opening.slot == 0 else []
        return [topics.ACCESS_REQUEST.name(user) for user in missing] + self._receivers.unheard()

    def _on_positions(self, opening: msg.Positions) -> None:
        positions = messages.read_positions(opening, self.scenario)
        if not self.accepts(opening, positions is not None) or positions is None:
            return
        if opening.slot > 0 or opening != self._opening:
            if opening.slot == 0 or self._opening is None:
                noise = NamedNoise(
                    self.parameters.seed, [opening.episode], range(self.scenario.users.count)
                )
                self._radio, self._service = RadioModel(self.scenario, noise), None
            elif self._outcome is None:
                self._close()  # on the wall clock, the world does not wait
            self._opening, self._positions, self._outcome = opening, positions, None
            self._opened_at = time.monotonic()
            last_power, self._power = self._power, self._radio.received_power(positions)
            self._measured = self._receivers.overwrite(self._power)
            self._observations = self._tell(
                opening, self._radio.observe(self._power, last_power, self._service)
            )
            self._requests.open(messages.stamp_of(opening), first=opening.slot == 0)
        for publisher, observation in zip(self._link_of, self._observations, strict=True):
            publisher.publish(observation)
        if self._outcome is None:
            self._close_when_due()
        else:
            self._publish(*self._outcome)

    def _tell(self, opening: msg.Positions, reception: Reception) -> list[Any]:
        if not self._uplink:
            return messages.reception_messages(opening, reception)
        heard = watts_to_dbm(reception.power[:, 0, 0]).tolist()
        return [
            msg.Strengths(
                header=opening.header,
                episode=opening.episode,
                slot=opening.slot,
                strength_dbm=heard,
            )
        ]

    def _on_request(self, user: int, request: msg.AccessRequest) -> None:
        valid = 0 <= request.uav < self.scenario.uavs.count
        self._requests.offer(user, messages.stamp_of(request), request.uav if valid else None)
        if self._opening is not None and self._outcome is None:
            self._close_when_due()

    def _close_when_due(self) -> None:
        if self._requests.complete:
            self._close()
        elif self._opening and self._opening.slot > 0:
            self.alarm = self._opened_at + self.patience_s(self._requests)

    def on_alarm(self) -> None:
        silent = [self.topic_name(topics.ACCESS_REQUEST, user) for user in self._requests.missing]
        self.fault = self.departed(silent)
        self._close()

    def _close(self) -> None:
        assert self._opening is not None
        self.alarm = math.inf
        answers = self._requests.close() or [0] * len(self._power)
        asked = np.array([-1 if uav is None else uav for uav in answers])
        last = self._service.access[:, 0] if self._service else np.full_like(asked, -1)
        access = np.select(
            [asked >= 0, last >= 0], [asked, last], self._power[..., 0].argmax(axis=1)
        )
        service = self._service = self._radio.serve(self._positions, self._power, access[:, None])
        slot_s, head = self.scenario.time.slot_s, self._opening.header
        links = msg.Links(
            header=head,
            uav=service.access[:, 0].tolist(),
            rate=(service.bits[:, 0] / slot_s).tolist(),
            held_users=messages.indices(asked < 0),
            measured_users=self._measured,
            measured_power=self._power[self._measured].ravel().tolist(),
            late=self._requests.late,
            rejected=self._requests.rejected + self.rejected,
        )
        total_rate, jain = service.total_bits.item() / slot_s, service.jain.item()
        self._outcome = (
            links,
            msg.Metrics(header=head, total_rate=total_rate, jain=jain, fair_rate=jain * total_rate),
        )
        self._publish(*self._outcome)

    def _publish(self, links: msg.Links, metrics: msg.Metrics) -> None:
        self._metrics.publish(metrics)
        self._links.publish(links)
