"""The other drones, as one drone must reckon with them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import shapely

from ag_comm_sim.flight.safety import Body
from ag_comm_sim.vehicles.legs import PAD_PHASES
from ag_comm_sim.vehicles.mavlink.formation import LEAST_GAP_M, Formation

LOST_AFTER_S = 3.0
_BLIND_DRIFT_M = 15.0  # the room that a drone without a position is given as it comes down
_AT_LAYER_M = 2.0
_AT_HOME_M = 3.0
_AT_REST_MPS = 0.5


class Duty(IntEnum):
    """As in VehicleState."""

    CHECKING = 0
    READY = 1
    CLIMBING = 2
    SERVING = 3
    WITHDRAWN = 4
    DONE = 5


@dataclass(frozen=True)
class Peer:
    body: Body
    duty: int
    phase: str
    flying: bool
    silent_s: float = 0.0  # since its node was heard

    @property
    def lost(self) -> bool:
        """In the air and out of touch, so its autopilot is bringing it home."""
        return self.flying and (self.phase == "lost" or self.silent_s > LOST_AFTER_S)

    @property
    def blind(self) -> bool:
        return self.body.error_m > _BLIND_DRIFT_M


class Traffic:
    def __init__(self, uav: int, formation: Formation, peers: Mapping[int, Peer]) -> None:
        self._uav = uav
        self._formation = formation
        self._peers = peers

    def obstacles(self, own: Body) -> Iterator[Body]:
        """What the safety stage must keep clear of. A drone on the ground is not among them."""
        for uav, peer in self._flying():
            body = peer.body
            if peer.lost:
                # It crosses the field in its own layer, and the other layers only over its home.
                home = self._formation.homes[uav]
                yield Body(home.xyz, np.zeros(3), home.error_m)
                if not self._at_layer(uav):
                    yield Body(body.xyz, np.zeros(3), min(body.error_m, _BLIND_DRIFT_M))
            elif not peer.blind:
                yield body
            elif body.xyz[2] > own.xyz[2] - LEAST_GAP_M:  # it only descends
                yield Body(body.xyz, np.zeros(3), _BLIND_DRIFT_M)

    def pads_in_use(self) -> Iterator[tuple[np.ndarray, Body]]:
        for uav, peer in self._flying():
            if peer.phase in PAD_PHASES and not (peer.lost or peer.blind):
                yield self._formation.homes[uav].xyz, peer.body

    def all_armed(self) -> bool:
        return all(peer.phase in ("armed", "take off") for peer in self._peers.values())

    def all_at_layers(self) -> bool:
        return all(map(self._at_layer, self._peers))

    def descent_is_clear(self) -> bool:
        """Whether no lower drone that is leaving could cross our descent if its link failed now."""
        return not any(
            self._may_cross_column(uav, peer)
            for uav, peer in self._flying()
            if peer.lost or peer.duty >= Duty.WITHDRAWN or peer.phase == "return"
        )

    def climb_is_clear(self) -> bool:
        """Whether no lower drone that is out of our hands may be returning across our climb."""
        return not any(
            self._may_cross_column(uav, peer)
            for uav, peer in self._flying()
            if peer.phase in ("failsafe", "released")
        )

    def _may_cross_column(self, uav: int, peer: Peer) -> bool:
        formation = self._formation
        whereabouts: shapely.Geometry = shapely.Point(peer.body.xyz[:2])
        is_home = math.dist(peer.body.xyz[:2], formation.homes[uav].xyz[:2]) < _AT_HOME_M
        is_at_rest = math.hypot(*peer.body.velocity[:2]) < _AT_REST_MPS
        if not (peer.phase == "land" or (is_home and is_at_rest and not peer.lost)):
            doubt_m = formation.run_on_m + min(peer.body.error_m, _BLIND_DRIFT_M)
            whereabouts = whereabouts.buffer(doubt_m)
        return formation.passes_beneath(self._uav, uav, whereabouts)

    def _flying(self) -> Iterator[tuple[int, Peer]]:
        return ((uav, peer) for uav, peer in self._peers.items() if peer.flying)

    def _at_layer(self, uav: int) -> bool:
        xyz = self._peers[uav].body.xyz
        bottom_z, top_z = self._formation.heights_m[uav]
        if bottom_z == -math.inf:
            # The lowest layer reaches the ground, but a drone there is not yet up.
            bottom_z, _ = self._formation.airspace.band_over(xyz)
        return bool(bottom_z - _AT_LAYER_M < xyz[2] < top_z + _AT_LAYER_M)
