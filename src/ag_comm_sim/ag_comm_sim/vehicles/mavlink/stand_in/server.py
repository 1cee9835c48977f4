"""The stand-in on loopback."""

import random
import socket
from collections.abc import Callable
from contextlib import suppress

from ag_comm_sim.vehicles.mavlink.stand_in.airframe import Airframe
from ag_comm_sim.vehicles.mavlink.stand_in.ardupilot import ArduPilotLogic
from ag_comm_sim.vehicles.mavlink.stand_in.channel import Channel
from ag_comm_sim.vehicles.mavlink.stand_in.px4 import Px4Logic
from ag_comm_sim.vehicles.mavlink.stand_in.radio import LinkQuality
from ag_comm_sim.vehicles.mavlink.stand_in.storage import Storage

_STEP_S = 0.025


class StandIn:
    """Whoever writes to its UDP port gets a channel of their own. `advance` sets its time."""

    def __init__(
        self,
        autopilot: str,
        home: tuple[float, float, float],  # latitude, longitude, metres above sea level
        system_id: int = 1,
        port: int = 0,
        report: Callable[[str], object] = lambda event: None,
        stock: bool = False,  # else it has been set up as preflight asks
    ) -> None:
        self._report = report
        self.system_id = system_id
        self._random = random.Random(system_id)
        self.airframe = Airframe(home, self._random)
        kind = Px4Logic if autopilot == "px4" else ArduPilotLogic
        self.logic = kind(self.airframe, report, stock)
        self.storage = Storage()
        self.quality = LinkQuality()
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", port))
        self._socket.setblocking(False)
        self.port: int = self._socket.getsockname()[1]
        self.connection = f"udpout:127.0.0.1:{self.port}"
        self._channels: dict[tuple[str, int], Channel] = {}

    def close(self) -> None:
        self._socket.close()

    def swap_pack(self) -> None:
        """Its autopilot restarts, and keeps only what it has stored."""
        old = self.logic
        self.airframe.battery_percent = 100.0
        self.logic = type(old)(self.airframe, self._report, stock=True)
        self.logic.parameters = old.parameters
        self.logic.time_s = self.logic.started_at_s = old.time_s
        self._channels.clear()

    def advance(self, until_s: float) -> None:
        logic = self.logic
        with suppress(OSError):
            while True:
                packet, client = self._socket.recvfrom(4096)
                self._channel(client).inbound.send(packet, logic.time_s)
        while logic.time_s + _STEP_S <= until_s + 1e-9:
            for channel in self._channels.values():
                channel.listen()
            logic.fly(logic.time_s + _STEP_S, _STEP_S)
            for channel in self._channels.values():
                channel.stream(_STEP_S)
            logic.notices.clear()
        for client, channel in self._channels.items():
            for packet in channel.outbound.arrivals(logic.time_s):
                with suppress(OSError):
                    self._socket.sendto(packet, client)

    def _channel(self, client: tuple[str, int]) -> Channel:
        if client not in self._channels:
            self._channels[client] = Channel(
                self.logic, self.storage, self.system_id, self.quality, self._random
            )
        return self._channels[client]
