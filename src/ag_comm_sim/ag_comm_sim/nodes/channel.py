"""The air between UAVs and users: who hears what, and who gets how much."""

import math
import time
from functools import partial

import numpy as np
from ag_comm_msgs import msg
from pydantic import Field

from ag_comm_sim.episodes.engine import Engine
from ag_comm_sim.episodes.state import Observations, Positions, State, Strengths
from ag_comm_sim.nodes.pace import PacedNode, PacedParameters
from ag_comm_sim.nodes.real_users import Receivers
from ag_comm_sim.nodes.slot_barrier import SlotBarrier
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.ros.plain import Choice, Heard, Opening


class ChannelParameters(PacedParameters):
    fleet: str = Field("", description="A fleet file that lists users with measured power")


class ChannelNode(PacedNode):
    node_name = "channel"
    parameters_model = ChannelParameters
    parameters: ChannelParameters

    def configure(self) -> None:
        users = self.scenario.choosing_users
        self._receivers = Receivers(self, self.parameters.fleet)
        self._requests: SlotBarrier[int] = SlotBarrier(
            len(users), messages.slot_ns(self.scenario), self.keep_action_s
        )
        self._opening: Opening | None = None
        self._state: State | None = None
        self._closing: tuple[msg.Links, msg.Metrics] | None = None
        self._links = self.advertise(topics.LINKS)
        self._metrics = self.advertise(topics.METRICS)
        self._uavs = self.scenario.uavs.count
        self._listeners = [self.advertise(topics.LINK, user) for user in users]
        if not self.scenario.direction.uavs_see_users:
            self._listeners.append(self.advertise(topics.STRENGTHS))
        self.follow(topics.POSITIONS, self._on_positions)
        for user in users:
            self.follow(topics.ACCESS_REQUEST, partial(self._on_request, user), user)

    def waiting_for(self) -> list[str]:
        if self._opening is None:
            return [topics.POSITIONS.name()]
        missing = self._requests.missing if self._opening.slot == 0 else []
        return [topics.ACCESS_REQUEST.name(user) for user in missing] + self._receivers.unheard()

    def _on_positions(self, opening: Opening) -> None:
        positions = opening.positions
        if not self.accepts(opening, positions is not None, opening.stamp) or positions is None:
            return
        if not opening.repeats(self._opening):
            self._open(opening, positions)
        for publisher, observation in zip(self._listeners, self._observations, strict=True):
            publisher.publish(observation)
        if self._closing is None:
            self._close_when_due()
        else:
            self._publish(*self._closing)

    def _open(self, opening: Opening, positions: Positions) -> None:
        if opening.slot == 0 or self._opening is None:
            users = range(self.scenario.users.count)
            noise = NamedNoise(self.parameters.seed, [opening.episode], users)
            self._engine = Engine(self.scenario, noise)
            self._state = None
        elif self._closing is None:
            self._close()  # on the wall clock, the world does not wait
        self._opening = opening
        self._closing = None
        self._opened_at = time.monotonic()
        power = np.asarray(self._engine.received_power(positions))
        self._measured = self._receivers.overwrite(power)
        self._state = self._engine.open(positions, self._state, power, slot=opening.slot)
        self._observations = self._tell(opening, self._engine.observe(self._state))
        self._requests.open(opening.stamp, first=opening.slot == 0)

    def _tell(self, opening: Opening, observations: Observations) -> list[Heard | msg.Strengths]:
        """A message for each agent that listens to the air."""
        slot = (opening.stamp, opening.episode, opening.slot, observations.users)
        to_users = [Heard(*slot, user) for user in self.scenario.choosing_users]
        heard = (each for each in observations.uavs if isinstance(each, Strengths))
        return [*to_users, *(messages.strengths_message(opening, each) for each in heard)]

    def _on_request(self, user: int, request: Choice) -> None:
        requests = self._requests
        requests.offer(user, request.stamp, request.uav if 0 <= request.uav < self._uavs else None)
        # The deadline is set as the slot opens, and moves only for users who have been silent.
        if (requests.complete or requests.has_silent) and self._opening and self._closing is None:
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
        state = self._state
        assert self._opening is not None
        assert state is not None
        self.alarm = math.inf
        answers = self._requests.close() or [0] * len(state.power)
        asked = np.array([-1 if uav is None else uav for uav in answers])
        access = asked[:, None]
        if None in answers:  # a user without an answer keeps its UAV, or else takes the strongest
            last = state.service.access if state.service else np.full_like(access, -1)
            access = np.select([access >= 0, last >= 0], [access, last], state.power.argmax(axis=1))
        self._state, service = self._engine.serve(state, access)
        slot_s, head = self.scenario.time.slot_s, messages.header(self._opening.stamp)
        links = msg.Links(
            header=head,
            uav=service.access[:, 0].tolist(),
            rate=(service.bits[:, 0] / slot_s).tolist(),
            held_users=messages.indices(asked < 0),
            measured_users=self._measured,
            measured_power=state.power[self._measured].reshape(-1).tolist(),
            backhaul=messages.backhaul_links(service.backhaul),
            late=self._requests.late,
            rejected=self._requests.rejected + self.rejected,
        )
        metrics = msg.Metrics(
            header=head,
            total_rate=service.total_bits.item() / slot_s,
            jain=service.jain.item(),
            fair_rate=service.fair_bits.item() / slot_s,
        )
        self._closing = (links, metrics)
        self._publish(*self._closing)

    def _publish(self, links: msg.Links, metrics: msg.Metrics) -> None:
        self._metrics.publish(metrics)
        self._links.publish(links)
