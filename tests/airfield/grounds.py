"""What flies the drones: the real command, or the missions alone on a clock that the test turns."""

import json
import os
import shlex
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml
from ag_comm_msgs import srv

from ag_comm_bringup.results.flight import Flight
from ag_comm_sim.episodes.presence import Presence
from ag_comm_sim.flight.backends import BACKENDS
from ag_comm_sim.flight.drone import Report
from ag_comm_sim.flight.faults import FAILSAFE, list_faults
from ag_comm_sim.flight.starts import start_points
from ag_comm_sim.scenario.fleet import load_fleet
from ag_comm_sim.vehicles.legs import Order
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.readings import readings
from ag_comm_sim.vehicles.mavlink.sorties import Sorties
from ag_comm_sim.vehicles.mavlink.traffic import Duty, Peer
from hostile import Rampage, with_hostile_policies
from probe import Probe
from support import COMMAND, Background, sets


@dataclass
class Outcome:
    code: int
    log: str
    summary: str  # the faults, as the result gives them
    served_whole: bool
    flight: Flight | None = None
    events: tuple = ()  # each with its time, kind and drone


class Command:
    """`ag-comm run`. AG_COMM_UNDER_TEST names another build's command to make the armed flights."""

    def __init__(self, field, out, arm, options=()):
        self._out, self._field, self._exit = out, field, ExitStack()
        # Made in flight, it would hold up the links for seconds on a busy machine.
        self._probe = arm and field.while_calling(lambda: self._exit.enter_context(Probe()))
        other = shlex.split(os.environ.get("AG_COMM_UNDER_TEST", "")) if arm else ()
        self.run = Background(
            *("run", field.name, *sets(*field.overrides), "--backend=mavlink", "--no-report"),
            *(f"--fleet={field.fleet_file}", f"--rate={field.rate}", f"--out={out}", *options),
            *(["--arm"] if arm else []),
            command=other or COMMAND,
            env=with_hostile_policies(),
        )
        self.interrupt = self.run.interrupt
        self._exit.callback(self.run.kill_all)
        self.close = self._exit.close

    @property
    def log(self):
        return self.run.stderr

    def step(self, now):
        pass

    def stop(self):
        assert self._field.while_calling(lambda: self._probe.call("/world/stop")).success

    def command(self, name, *uavs):
        """Returns why it is refused, if it is."""
        return self._field.while_calling(lambda: call_fleet(self._probe, name, *uavs))

    def outcome(self):
        if (code := self.run.process.poll()) is None:
            return None
        assert "Traceback" not in self.log
        file = self._out / "result.json"
        if not file.exists():
            return Outcome(code, self.log, "", False)
        result = json.loads(file.read_text())
        whole = result["slots"] == self._field.scenario.time.slots
        events = [(each["at_s"], each["kind"], each["uav"]) for each in result["events"]]
        return Outcome(code, self.log, result["reason"], whole, Flight.load(self._out), events)


def call_fleet(probe, name, *uavs):
    client = probe.node.create_client(srv.Command, f"/fleet/{name}")
    probe.until(client.service_is_ready)
    answer = client.call_async(srv.Command.Request(uavs=uavs))
    probe.until(answer.done, timeout=10)
    probe.node.destroy_client(client)
    return answer.result().message or None


class Missions:
    """Stands for the graph, so that CI needs no wall clock. Each drone is sent round the field's centre."""

    def __init__(self, field, out, arm, options=()):
        self._scenario, self._out, self._arm = field.scenario, out, arm
        fleet = load_fleet(str(field.fleet_file), field.scenario)
        self._hostile = "--policy=hostile:Rampage" in options
        out.mkdir()
        self.log, self._serving_since, self._served_whole, self._failure = "", None, False, ""
        starts = start_points(field.scenario)[..., None]
        self._presence = Presence(field.scenario, starts, BACKENDS["mavlink"])
        self._slots, self._events = 0, []
        self.missions = [
            Sorties(
                Link(drone, fleet, out / f"uav_{drone.uav}.tlog"),
                field.scenario,
                fleet,
                np.array(field.scenario.uav_start_xy).T,
                lambda text, uav=drone.uav: self._say(f"[uav_{uav}.vehicle]: {text}"),
                lambda changes, text, suffix, uav=drone.uav: self._save(f"uav_{uav}{suffix}", text),
            )
            for drone in fleet.drones
        ]

    def _say(self, line):
        self.log += f"{line}\n"

    def _save(self, name, text):
        (self._out / name).write_text(text)
        return self._out / name

    def _order(self, **orders):
        for mission in self.missions:
            vars(mission.orders).update(orders)

    def _faults(self):
        return list_faults({uav: each.fault for uav, each in enumerate(self.missions)})

    def step(self, now):
        share_states(self.missions)
        if self._serving_since is not None and not self.missions[0].orders.go_home:
            self._play(now - self._serving_since)
        for mission in self.missions:
            mission.step(now)
        self._keep_time(now, [each.duty for each in self.missions])

    def _play(self, seconds):
        """With no world to cancel a move, the safety stage has it all to do."""
        places = [each.link.body.xyz if each.link.body else np.zeros(3) for each in self.missions]
        if seconds >= self._slots * self._scenario.time.slot_s:
            self._slots += 1
            for uav, each in enumerate(self.missions):
                if each.duty >= Duty.WITHDRAWN and self._presence.duties:
                    self._presence.withdraw(uav, each.flying)
            reports = dict(enumerate(map(_report, self.missions)))
            users = np.zeros((2, self._scenario.users.count, 1))
            self._presence.next_slot(np.array(places).T[..., None], users, reports)
            self._events += [(each.at_s, each.kind, each.uav) for each in self._presence.events]
            self._send_orders()
        duties = self._presence.duties
        xyz = np.array([post.place for post in duties[0].posts] if duties else places).T
        x, y, _ = xyz
        wanted = np.array([-y - x / 2, x - y / 2, 0 * x])
        if self._hostile:
            wanted = Rampage.velocity(self._scenario, seconds, xyz)
        velocities = self._presence.fly(wanted[..., None])[..., 0].T
        for mission, velocity in zip(self.missions, velocities, strict=True):
            mission.orders.velocity, mission.orders.velocity_age_s = velocity, 0.0

    def _send_orders(self):
        for duty in self._presence.duties:
            for mission, drone in zip(self.missions, duty.drones, strict=True):
                order = Order(drone.phase, drone.held, drone.post, drone.goal, drone.swaps)
                mission.orders.order = order

    def command(self, name, *uavs):
        refusal = self._presence.command(name, uavs)
        self._send_orders()
        return refusal

    def _keep_time(self, now, duties):
        """As the world does."""
        if self.missions[0].orders.go_home or min(duties) < Duty.READY:
            return
        if self._serving_since is None and max(duties) >= Duty.WITHDRAWN:
            self._failure = self._faults()
        elif self._serving_since is None:
            self._order(cleared=self._arm, go_home=not self._arm)
            starts = min(duties) == Duty.SERVING or self._scenario.base
            self._serving_since = now if starts else None
        elif min(duties) >= Duty.WITHDRAWN:
            self._order(go_home=True)
            self._failure = "no drone is left to serve" if self._faults() else ""
        elif now > self._serving_since + self._scenario.time.duration_s:
            self._served_whole = True
            self._order(go_home=True)
        if self._failure:
            self._say(f"error: {self._failure}")
            self._order(go_home=True)

    def interrupt(self):
        self._order(abort=self.missions[0].orders.interrupted, interrupted=True, go_home=True)

    def stop(self):
        self._order(go_home=True)
        for mission in self.missions:
            mission.stage.stopped = True

    def outcome(self):
        orders = self.missions[0].orders
        if not (orders.go_home and all(each.duty == Duty.DONE for each in self.missions)):
            return None
        failed = self._failure or any(each.fault.startswith(FAILSAFE) for each in self.missions)
        code = 130 if orders.interrupted else int(bool(failed))
        return Outcome(code, self.log, self._faults(), self._served_whole, None, self._events)

    def close(self):
        for mission in self.missions:
            mission.link.close()
        self.missions = []


def _report(sorties):
    read = readings(sorties.mission)
    return Report(
        finished=-1 if sorties.finished is None else sorties.finished,
        swaps=sorties.swaps,
        ready=sorties.ready,
        battery=read.get("battery", np.nan),
        drain=read.get("drain", np.nan),
        way_home_s=read.get("way_home", np.nan),
        low_battery=sorties.has_turned_home,
    )


def share_states(missions):
    """As the vehicle nodes do, over their topics."""
    peers = [Peer(each.link.body, each.duty, each.phase, each.flying) for each in missions]
    homes = [getattr(each, "mission", each).preflight.home for each in missions]
    for uav, mission in enumerate(missions):
        others = [other for other in range(len(missions)) if other != uav]
        mission.orders.peers = {other: peers[other] for other in others}
        mission.orders.homes = {other: homes[other] for other in others if homes[other]}


def write_fleet(drones, origin, entry, safety):
    file = Path("fleet.yaml")
    keys = ("latitude_deg", "longitude_deg", "altitude_m")
    listed = [
        {"system_id": each.vehicle.system_id, "connection": each.connection, **entry}
        for each in drones
    ]
    file.write_text(
        yaml.safe_dump(
            {"origin": dict(zip(keys, origin, strict=True)), "drones": listed, "safety": safety}
        )
    )
    return file
