"""Whether a fleet with a base kept its promises: its gaps, its batteries, its routes and its distances."""

import numpy as np

from ag_comm_sim.episodes.state import Slot
from ag_comm_sim.flight.airframes import Airframes, Phase
from ag_comm_sim.scenario import Scenario

_MOVES_AT_ONCE = 20_000  # are checked together, which is far quicker than slot by slot


class DutyTally:
    """It judges the positions that were flown, and not what the duty stage meant to fly."""

    def __init__(self, scenario: Scenario, episodes: int) -> None:
        self._scenario = scenario
        self._reliefs = np.zeros(episodes)
        # Slots since each post was last held. The wait for its first drone is no gap.
        self._vacant = np.full((scenario.uavs.count, episodes), -np.inf)
        self._longest_vacant = np.zeros(episodes)
        self._lowest_battery = np.ones(episodes)
        self._breaches = np.zeros(episodes)
        self._closest_m = np.full(episodes, scenario.area.size_m)
        self._unchecked: list[Airframes] = []

    def add(self, slot: Slot) -> None:
        for event in slot.events:
            self._reliefs[event.episode] += event.kind == "relieved"
        held = True if slot.positions.uav_active is None else slot.positions.uav_active > 0
        self._vacant = np.where(held, 0.0, self._vacant + 1)
        self._longest_vacant = np.maximum(self._longest_vacant, self._vacant.max(axis=0))
        if slot.airframes:
            self._unchecked.append(slot.airframes)
            if len(self._unchecked) * slot.airframes.phase.size > _MOVES_AT_ONCE:
                self._check_moves()

    def skip(self) -> None:
        """What was flown in a recording's gap is not known."""
        self._check_moves()
        self._unchecked = []

    def figures(self) -> dict[str, np.ndarray]:
        self._check_moves()
        return {
            "reliefs": self._reliefs,
            "longest_gap_s": self._longest_vacant * self._scenario.time.slot_s,
            "lowest_battery": self._lowest_battery,
            "airspace_breaches": self._breaches,
            "closest_m": self._closest_m,
        }

    def _check_moves(self) -> None:
        if not (slots := self._unchecked):
            return
        self._unchecked = slots[-1:]  # where the next move starts
        xyz = np.stack([each.xyz for each in slots], axis=1)  # [3, T, N, E]
        phase = np.stack([each.phase for each in slots])
        batteries = np.stack([each.battery for each in slots])
        self._lowest_battery = np.minimum(self._lowest_battery, batteries.min(axis=(0, 1)))

        # Only take-offs and landings may be outside.
        bound = (phase[:-1] >= Phase.OUTBOUND) & (phase[:-1] <= Phase.RETURNING)
        straight_down = (xyz[:2, 1:] == xyz[:2, :-1]).all(axis=0) & (phase[1:] == Phase.LANDING)
        bound &= ~straight_down  # a command came as that slot began
        airspace, start, end = self._scenario.allowed_airspace, xyz[:, :-1], xyz[:, 1:]
        start, end = start[:, bound], end[:, bound]
        breached = ~(np.asarray(airspace.contains(end)) & airspace.allows(start, end))
        np.add.at(self._breaches, np.nonzero(bound)[2], breached)

        airborne = np.stack([each.airborne for each in slots])
        for uav in range(1, phase.shape[1]):
            distance_m = np.hypot(*(xyz[:2, :, :uav] - xyz[:2, :, uav, None]))
            both = airborne[:, :uav] & airborne[:, uav, None]
            nearest_m = np.where(both, distance_m, np.inf).min(axis=(0, 1))
            self._closest_m = np.minimum(self._closest_m, nearest_m)
