"""Writes the run folder's figures and trace."""

import time
from pathlib import Path

import numpy as np
from ag_comm_msgs.msg import Rulings, RunStatus
from pydantic import Field

from ag_comm_bringup.results.episode_rebuilder import EpisodeRebuilder
from ag_comm_bringup.results.flight import RESULT_NAME
from ag_comm_sim.channels.links import Links
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.ros import topics
from ag_comm_sim.ros.node import GraphNode, NodeParameters
from ag_comm_sim.ros.plain import Opening
from ag_comm_sim.support.files import require_unused

_LAST_WORDS_S = 0.4  # for messages that are still on their way when the run ends


class ResultsParameters(NodeParameters):
    out: str = Field(description="The folder for result.json and trace.npz")


class ResultsNode(GraphNode):
    node_name = "results"
    parameters_model = ResultsParameters
    parameters: ResultsParameters
    finishes = True

    def configure(self) -> None:
        self._folder = Path(self.parameters.out)
        require_unused(self._folder / RESULT_NAME, "choose another folder")
        self._rebuilder = EpisodeRebuilder(self.scenario, self.parameters.seed)
        # A large site's channel takes seconds to prepare, and slots would pass unheard meanwhile.
        centre, height = np.zeros((2, 1, 1)), np.full((1, 1), self.scenario.uavs.altitude_m)
        RadioModel(self.scenario).mean_power(Links.between(centre, centre, height))
        self._connected = False
        self.listen(topics.STATUS, self._on_status)
        self.follow(topics.POSITIONS, self._on_positions, qos=topics.FOR_RECORDING)
        self.listen(topics.RULINGS, self._on_rulings, qos=topics.KEPT_FOR_RECORDING)

    def waiting_for(self) -> list[str]:
        return [] if self._connected else [topics.POSITIONS.name()]

    def _on_positions(self, opening: Opening) -> None:
        self._connected = True
        self._rebuilder.on_opening(opening)
        self._finish_if_ended()

    def _on_rulings(self, message: Rulings) -> None:
        self._rebuilder.on_rulings(message)
        self._finish_if_ended()

    def _on_status(self, status: RunStatus) -> None:
        self._rebuilder.on_status(status)
        self._finish_if_ended()

    def _finish_if_ended(self) -> None:
        if self._rebuilder.ended:
            self.done = self.done or self._rebuilder.slots >= self._rebuilder.status.slots
            self.alarm = time.monotonic() + _LAST_WORDS_S  # anew, while its queues hold more

    def interrupt(self, reason: str) -> None:
        self.alarm = min(self.alarm, time.monotonic() + _LAST_WORDS_S)

    def on_alarm(self) -> None:
        self.done = True

    def close(self) -> None:
        if self._rebuilder.slots:
            self._rebuilder.flight().save(self._folder)
