"""One flight of a vehicle with inertia: it flies the leg that its order names, until it is down."""

from ag_comm_sim.flight.airframes import Phase
from ag_comm_sim.vehicles.legs import Legs
from ag_comm_sim.vehicles.steps import Steps

_OUTWARD = (Phase.TAKING_OFF, Phase.OUTBOUND, Phase.SERVING)


class Sortie:
    """Once `tired` is set, it flies home and lands, unless it is told to land sooner."""

    def __init__(self, legs: Legs) -> None:
        self._legs = legs
        self.tired = False
        self._is_landing = False
        self._flown: Phase | None = None

    @property
    def finished(self) -> Phase | None:
        """The phase that is ordered, if its leg has been flown."""
        ordered = self._legs.order.phase
        is_over = {Phase.RETURNING: self._is_landing, Phase.LANDING: self._legs.has_landed}
        return ordered if ordered == self._flown or is_over.get(ordered) else None

    def fly(self) -> Steps:
        legs = self._legs
        while True:
            wanted = self._wanted()
            self._flown = None
            for _ in self._leg(wanted):
                yield
                if self._wanted() != wanted:
                    break
            else:
                return
            if self._flown is None:
                legs.brake()
                yield  # so that the drone brakes while its next route is sought

    def _wanted(self) -> Phase | None:
        """None is a hold. A landing can be held, but not called off."""
        order = self._legs.order
        if order.hold and not self.tired:
            return None
        if self._is_landing or order.phase == Phase.LANDING:
            return Phase.LANDING
        if self.tired or not order.phase.is_airborne:
            return Phase.LANDING if self._flown == Phase.RETURNING else Phase.RETURNING
        return order.phase

    def _leg(self, phase: Phase | None) -> Steps:
        """It ends only once the drone is down."""
        legs = self._legs
        if phase in _OUTWARD and legs.in_column:
            yield from legs.take_off()
        match phase:
            case None:
                yield from legs.hold()
            case Phase.OUTBOUND:
                yield from legs.go_to_post()
            case Phase.SERVING:
                yield from legs.serve()
            case Phase.RETURNING:
                yield from legs.fly_home()
            case Phase.LANDING:
                self._is_landing = True
                yield from legs.land()
        self._flown = phase
        while not legs.has_landed:
            yield
