"""An operator's commands for drones. Each returns why it is refused, if it is."""

from collections.abc import Callable, Sequence

from ag_comm_sim.flight.airframes import Phase
from ag_comm_sim.flight.drone import Drone
from ag_comm_sim.flight.duty import Duty

_MUST_NAME = {"fail": "that is to fail", "confirm_swap": "whose pack was swapped"}


def give_command(duty: Duty, command: str, uavs: Sequence[int]) -> str | None:
    """No `uavs` means all that it applies to. Those that are named all obey, or none does."""
    refusal_of, obey = _COMMANDS[command]
    if not uavs and command in _MUST_NAME:
        return f"name the drone {_MUST_NAME[command]}"
    if max(uavs, default=0) >= len(duty.drones):
        return f"there is no uav_{max(uavs)}; the last is uav_{len(duty.drones) - 1}"
    drones = [duty.drones[uav] for uav in dict.fromkeys(uavs)] or duty.drones
    refusals = {
        drone: f"uav_{drone.uav} {refusal}"
        for drone in drones
        if (refusal := _out_of_service(drone) or refusal_of(duty, drone))
    }
    if refusals and (uavs or len(refusals) == len(drones)):
        return "; ".join(list(refusals.values())[:3])
    for drone in drones:
        if drone not in refusals:
            obey(duty, drone)
    return None


def _out_of_service(drone: Drone) -> str | None:
    return "is out of service" if drone.withdrawn or drone.phase is Phase.FAILED else None


def _never(duty: Duty, drone: Drone) -> None:
    return None


def _hold(duty: Duty, drone: Drone) -> None:
    duty.note("hold", drone)
    reserve = duty.scenario.reserve
    # One that is on its way home has nothing to spare but its reserve.
    drone.held_down_to = reserve / 2 if drone.is_homebound else reserve
    drone.held = True


def _may_resume(duty: Duty, drone: Drone) -> str | None:
    if not (drone.held or drone.recalled):
        return "is neither held nor recalled"
    if drone.phase is Phase.LANDING and not drone.held:
        return "is landing"
    if duty.backend.has_autopilots and drone.phase is Phase.GROUNDED and not drone.has_fresh_pack:
        return "has landed; confirm a pack swap first"
    return None


def _resume(duty: Duty, drone: Drone) -> None:
    duty.note("resume", drone)
    was_recalled = drone.recalled
    drone.held = False
    if drone.phase is Phase.LANDING:
        return  # it goes on down, and must not take off again beside whoever comes for it
    drone.recalled = False
    if drone.phase is Phase.GROUNDED:
        drone.phase = Phase.READY
    elif drone.phase is Phase.RETURNING and was_recalled:
        vacant = [post for post in duty.posts if post.is_vacant]
        own = [post for post in vacant if post.index == drone.uav]
        if posts := own or (vacant if duty.scenario.base else []):
            duty.send_out(drone, posts[0])


def _recall(duty: Duty, drone: Drone, command: str) -> None:
    duty.note(command, drone)
    drone.recalled = True
    drone.held = False
    if drone.phase is Phase.READY:
        duty.release(drone)
        drone.phase = Phase.GROUNDED


def _return(duty: Duty, drone: Drone) -> None:
    _recall(duty, drone, "return")
    if drone.phase.is_airborne and not drone.is_homebound:
        duty.send_home(drone)


def _land(duty: Duty, drone: Drone) -> None:
    _recall(duty, drone, "land")
    if drone.phase.is_airborne:
        duty.release(drone)
        duty.legs.land(drone)


def _may_swap(duty: Duty, drone: Drone) -> str | None:
    if duty.backend.has_autopilots and not duty.scenario.base:
        return "cannot fly again, since the scenario has no base"
    if drone.phase in (Phase.SWAPPING, Phase.CHECKING, Phase.GROUNDED):
        return None
    return f"is {drone.phase.words}, and not waiting for a pack"


def _confirm_swap(duty: Duty, drone: Drone) -> None:
    duty.note("confirm_swap", drone)
    duty.fit_pack(drone)


def _may_fail(duty: Duty, drone: Drone) -> str | None:
    return (
        "has an autopilot; only simulated drones can fail" if duty.backend.has_autopilots else None
    )


_Refusal = Callable[[Duty, Drone], str | None]
_COMMANDS: dict[str, tuple[_Refusal, Callable[[Duty, Drone], None]]] = {
    "hold": (_never, _hold),
    "resume": (_may_resume, _resume),
    "return": (_never, _return),
    "land": (_never, _land),
    "confirm_swap": (_may_swap, _confirm_swap),
    "fail": (_may_fail, Duty.fail),
}
COMMANDS = tuple(_COMMANDS)
