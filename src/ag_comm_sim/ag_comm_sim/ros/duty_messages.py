"""Between messages and the airframes and events of one episode."""

from collections.abc import Sequence

import numpy as np
from ag_comm_msgs import msg

from ag_comm_sim.flight.airframes import Airframes, FlightEvent, Phase
from ag_comm_sim.ros.messages import read_xyz, write_xyz
from ag_comm_sim.scenario import Scenario


def write_duty(
    rulings: msg.Rulings, airframes: Airframes | None, events: Sequence[FlightEvent]
) -> None:
    if airframes:
        rulings.airframes = [_airframe(airframes, uav) for uav in range(len(airframes.phase))]
    for event in events:
        x, y = event.xy
        rulings.events.append(
            msg.Event(kind=event.kind, uav=event.uav, post=event.post, users=event.users, x=x, y=y)
        )


def _airframe(airframes: Airframes, uav: int) -> msg.Airframe:
    drone = msg.Airframe(
        phase=int(airframes.phase[uav, 0]),
        post=int(airframes.post[uav, 0]),
        battery=float(airframes.battery[uav, 0]),
        held=bool(airframes.held[uav, 0]),
    )
    write_xyz(drone.position, airframes.xyz[:, uav, 0])
    return drone


def duty_fits(rulings: msg.Rulings, scenario: Scenario) -> bool:
    counts = (scenario.airframes,) if scenario.base else (0, scenario.airframes)
    return (
        len(rulings.airframes) in counts
        and all(
            read_xyz(each.position)
            and each.phase <= Phase.FAILED
            and -1 <= each.post < scenario.uavs.count
            and 0 <= each.battery <= 1
            for each in rulings.airframes
        )
        and all(event.fits(scenario) for event in read_events(rulings, 0.0))
    )


def read_airframes(rulings: msg.Rulings) -> Airframes | None:
    if not (drones := rulings.airframes):
        return None
    return Airframes(
        xyz=np.array([read_xyz(each.position) for each in drones]).T[..., None],
        phase=np.array([[each.phase] for each in drones]),
        post=np.array([[each.post] for each in drones]),
        battery=np.array([[each.battery] for each in drones]),
        held=np.array([[each.held] for each in drones]),
    )


def read_events(rulings: msg.Rulings, at_s: float) -> tuple[FlightEvent, ...]:
    return tuple(
        FlightEvent(at_s, each.kind, each.uav, each.post, tuple(each.users), (each.x, each.y))
        for each in rulings.events
    )
