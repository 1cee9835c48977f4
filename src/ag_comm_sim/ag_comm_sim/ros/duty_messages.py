"""Between messages and the airframes and events of one episode."""

import math
from collections.abc import Sequence

import numpy as np
from ag_comm_msgs import msg

from ag_comm_sim.flight.airframes import EVENT_KINDS, Airframes, FlightEvent, Phase
from ag_comm_sim.ros.messages import read_xyz, write_xyz
from ag_comm_sim.scenario import Scenario


def write_duty(
    rulings: msg.Rulings, airframes: Airframes | None, events: Sequence[FlightEvent]
) -> None:
    for uav in range(len(airframes.phase)) if airframes else ():
        assert airframes
        drone = msg.Airframe(
            phase=int(airframes.phase[uav, 0]),
            post=int(airframes.post[uav, 0]),
            battery=float(airframes.battery[uav, 0]),
            held=bool(airframes.held[uav, 0]),
        )
        write_xyz(drone.position, airframes.xyz[:, uav, 0])
        rulings.airframes.append(drone)
    for event in events:
        x, y = event.xy
        rulings.events.append(
            msg.Event(kind=event.kind, uav=event.uav, post=event.post, users=event.users, x=x, y=y)
        )


def duty_fits(rulings: msg.Rulings, scenario: Scenario) -> bool:
    posts, drones = range(-1, scenario.uavs.count), range(-1, scenario.airframes)
    counts = (scenario.airframes,) if scenario.base else (0, scenario.airframes)
    return (
        len(rulings.airframes) in counts
        and all(
            read_xyz(each.position)
            and each.phase <= Phase.FAILED
            and each.post in posts
            and 0 <= each.battery <= 1
            for each in rulings.airframes
        )
        and all(
            each.kind in EVENT_KINDS
            and each.uav in drones
            and each.post in posts
            and max(each.users, default=0) < scenario.users.count
            and math.isfinite(each.x + each.y)
            for each in rulings.events
        )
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
