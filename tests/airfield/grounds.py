"""What flies the drones: the real command, or the missions alone on a clock that the test turns."""

import json
import os
import shlex
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from ag_comm_bringup.results.flight import Flight
from ag_comm_sim.flight.faults import FAILSAFE, list_faults
from ag_comm_sim.scenario.fleet import load_fleet
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.mission import Mission
from ag_comm_sim.vehicles.mavlink.traffic import Duty, Peer
from hostile import Rampage, with_hostile_policies
from support import COMMAND, Background, sets


@dataclass
class Outcome:
    code: int
    log: str
    summary: str  # the faults, as the result gives them
    served_whole: bool
    flight: Flight | None = None


class Command:
    """`ag-comm run`. AG_COMM_UNDER_TEST names another build's command to make the armed flights."""

    def __init__(self, field, out, arm, options=()):
        self._out, self._field = out, field
        other = shlex.split(os.environ.get("AG_COMM_UNDER_TEST", "")) if arm else ()
        self.run = Background(
            *("run", field.name, *sets(*field.overrides), "--backend=mavlink", "--no-report"),
            *(f"--fleet={field.fleet_file}", f"--rate={field.rate}", f"--out={out}", *options),
            *(["--arm"] if arm else []),
            command=other or COMMAND,
            env=with_hostile_policies(),
        )
        self.interrupt, self.close = self.run.interrupt, self.run.kill_all

    @property
    def log(self):
        return self.run.stderr

    def step(self, now):
        pass

    def stop(self):
        from probe import Probe

        def call():
            with Probe() as probe:
                assert probe.call("/world/stop").success

        self._field.while_calling(call)

    def outcome(self):
        if (code := self.run.process.poll()) is None:
            return None
        assert "Traceback" not in self.log
        file = self._out / "result.json"
        if not file.exists():
            return Outcome(code, self.log, "", False)
        result = json.loads(file.read_text())
        whole = result["slots"] == self._field.scenario.time.slots
        return Outcome(code, self.log, result["reason"], whole, Flight.load(self._out))


class Missions:
    """Stands for the graph, so that CI needs no wall clock. Each drone is sent round the field's centre."""

    def __init__(self, field, out, arm, options=()):
        self._scenario, self._out, self._arm = field.scenario, out, arm
        fleet = load_fleet(str(field.fleet_file), field.scenario)
        self._hostile = "--policy=hostile:Rampage" in options
        out.mkdir()
        self.log, self._serving_since, self._served_whole, self._failure = "", None, False, ""
        self.missions = [
            Mission(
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
        for mission in self.missions:
            orders = mission.orders
            if self._serving_since is not None:
                x, y, _ = mission.link.body.xyz
                orders.velocity, orders.velocity_age_s = np.array([-y - x / 2, x - y / 2]), 0.0
                if (
                    self._hostile
                ):  # with no world to cancel a move, the safety stage has it all to do
                    seconds, xyz = now - self._serving_since, mission.link.body.xyz
                    orders.velocity = Rampage.velocity(self._scenario, seconds, xyz)
            mission.step(now)
        self._keep_time(now, [each.duty for each in self.missions])

    def _keep_time(self, now, duties):
        """As the world does."""
        if self.missions[0].orders.go_home or min(duties) < Duty.READY:
            return
        if self._serving_since is None and max(duties) >= Duty.WITHDRAWN:
            self._failure = self._faults()
        elif self._serving_since is None:
            self._order(cleared=self._arm, go_home=not self._arm)
            self._serving_since = now if min(duties) == Duty.SERVING else None
        elif min(duties) >= Duty.WITHDRAWN:
            self._failure = "no drone is left to serve"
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
        return Outcome(code, self.log, self._faults(), self._served_whole)

    def close(self):
        for mission in self.missions:
            mission.link.close()
        self.missions = []


def share_states(missions):
    """As the vehicle nodes do, over their topics."""
    peers = [Peer(each.link.body, each.duty, each.phase, each.flying) for each in missions]
    homes = [each.preflight.home for each in missions]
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
