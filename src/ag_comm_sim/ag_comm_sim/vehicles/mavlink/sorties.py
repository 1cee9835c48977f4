"""One drone's flights over a run. With a base there are many, with a pack swap between each two."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ag_comm_sim.flight.airframes import Phase
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import Fleet
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.mission import Mission
from ag_comm_sim.vehicles.mavlink.preflight import Propose
from ag_comm_sim.vehicles.mavlink.traffic import Duty


class Sorties:
    """Each confirmed swap allows one more flight, after a whole preflight. Nothing else does.

    `swaps` counts those that it has acted on. `before_preflight` is called for each.
    """

    def __init__(
        self,
        link: Link,
        scenario: Scenario,
        fleet: Fleet,
        starts_xy: np.ndarray,
        say: Callable[[str], object],
        propose: Propose,
        before_preflight: Callable[[], None] = lambda: None,
    ) -> None:
        self._new_mission = partial(Mission, link, scenario, fleet, starts_xy, say, propose)
        self._has_base = bool(scenario.base)
        self._say = say
        self._before_preflight = before_preflight
        self.mission = self._new_mission()
        self.link = link
        self.orders = self.mission.orders
        self.stage = self.mission.stage
        self.swaps = 0
        self._is_under_way = False  # whether it has passed once, and the run was cleared
        self._has_served = self._has_asked = False

    @property
    def flying(self) -> bool:
        return self.mission.flying

    @property
    def fault(self) -> str:
        """Why it is out for good. A refused preflight can be mended, once the run is under way."""
        refused = self._is_under_way and self.mission.preflight.checks.problems
        return "" if refused else self.mission.fault

    @property
    def duty(self) -> Duty:
        if not self._may_fly_again:
            return self.mission.duty
        return Duty.SERVING if self._has_served else Duty.READY

    @property
    def phase(self) -> str:
        return "wait for a pack" if self._waits_for_pack else self.mission.phase

    @property
    def ready(self) -> bool:
        """Whether it has passed preflight with the pack that it has, and has not yet landed."""
        return Duty.READY <= self.mission.duty <= Duty.SERVING

    @property
    def has_turned_home(self) -> bool:
        """Whether it is on its way back for a fresh pack, by its own decision."""
        sortie = self.mission.sortie
        return bool(sortie and sortie.tired and self.flying)

    @property
    def is_between_flights(self) -> bool:
        return self._is_under_way and not (self.ready or self.flying)

    @property
    def finished(self) -> Phase | None:
        """The phase that is ordered, if there is no more to it."""
        ordered = self.orders.order.phase
        sortie = self.mission.sortie
        if not self.flying and ordered in (Phase.RETURNING, Phase.LANDING):
            return ordered if not self.link.armed else None
        return sortie.finished if sortie else None

    def step(self, now: float) -> None:
        mission = self.mission
        self._is_under_way |= self._has_base and self.orders.cleared and self.ready
        self._has_served |= mission.sortie is not None
        if self._may_fly_again and not (self.flying or self.link.armed):
            self._stand_by(mission)
        self.mission.step(now)

    @property
    def _may_fly_again(self) -> bool:
        return self._is_under_way and not (self.mission.is_called_off or self.fault)

    @property
    def _waits_for_pack(self) -> bool:
        return self._may_fly_again and self.mission.duty == Duty.DONE

    def _stand_by(self, mission: Mission) -> None:
        if self.orders.order.swaps > self.swaps:
            self.swaps = self.orders.order.swaps
            self._before_preflight()
            self._check_again()
        elif self._waits_for_pack and not (self.link.has_flown or mission.fault):
            self._check_again()  # its take-off was called off, so its last confirmation stands
        elif self._waits_for_pack and not self._has_asked:
            self._has_asked = True
            if mission.fault:
                self._say(mission.fault)
            self._say(
                f"{'mend that' if mission.fault else 'swap its pack'}, stand clear, and call "
                "fleet/confirm_swap; it may then arm at any time"
            )

    def _check_again(self) -> None:
        self.mission.close()
        self.link.port.reconnect()
        self.link.forget()
        self.mission = self._new_mission(self.mission)
        self._has_asked = False
