"""The field: it runs the drones and the ground together, and judges by the true positions."""

import itertools
import math
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import shapely
from pymap3d import enu2geodetic

from ag_comm_sim.scenario_files import load_scenario
from airfield.drone import ORIGIN, Drone
from airfield.grounds import Command, Missions, write_fleet
from trespass import ground_z, trespass_m

LEAST_GAP_M = 5.0
_AROUND_HOME_M = 8.0  # of the fence that the field guide promises
_STEP_S = 0.05


def on_earth(east, north):
    return tuple(float(each) for each in enu2geodetic(east, north, 0, *ORIGIN)[:2])


class Airfield:
    """With a `rate`, it runs the real command on the wall clock, that many times as fast."""

    def __init__(self, autopilot, vehicle, rate):
        self.autopilot, self._vehicle, self.rate = autopilot, vehicle, rate
        self.now, self._began = 0.0, time.monotonic()
        self.drones, self.ground, self._runs = [], None, itertools.count()
        self.path = []  # the time and every true position, while any drone is armed

    def pick(self, px4, ardupilot):
        return px4 if self.autopilot == "px4" else ardupilot

    def only_on(self, autopilot):
        """For a long case in which the stand-ins do not differ."""
        if self.autopilot != autopilot and not self.rate:
            pytest.skip("flown on the other stand-in")

    def start(self, homes, *overrides, name="test-field", at_boot=None):
        """Homes are east, north and up from the origin. `at_boot` has parameters for some drones."""
        self.overrides = (f"uavs.count={len(homes)}", "time.duration_s=30", *overrides)
        self.scenario = load_scenario(name, self.overrides)
        self.name = name
        for uav, home in enumerate(homes):
            place = (*on_earth(*home[:2]), ORIGIN[2] + home[2])
            vehicle = self._vehicle(
                self.autopilot, uav, place, self.rate, (at_boot or {}).get(uav, {})
            )
            vehicle.stand_on(partial(self._ground_around, home))
            self.drones.append(Drone(self, vehicle, home))
        self.list_drones()
        self.until(lambda: all(drone.ready for drone in self.drones))
        return self.drones

    def _ground_around(self, home, north, east):
        if not self.scenario.site:
            return 0.0
        at_home, there = ground_z(self.scenario, [home[:2], (home[0] + east, home[1] + north)])
        return float(there - at_home)

    def list_drones(self, safety=None, **entry):
        self.fleet_file = write_fleet(self.drones, ORIGIN, entry, safety or {})

    def close(self):
        self.end_ground()
        for drone in self.drones:
            drone.close()

    # Time

    def until(self, done, seconds=900, must=True):
        deadline = self.now + seconds
        while not (value := done()):
            if self.now > deadline:
                assert not must, f"timed out\n{self.ground and self.ground.log}"
                return value
            self._step()
        return value

    def wait(self, seconds):
        self.until(lambda: False, seconds, must=False)

    def while_calling(self, blocking):
        with ThreadPoolExecutor() as pool:
            call = pool.submit(blocking)
            self.until(call.done)
            return call.result()

    def _step(self):
        if self.rate:
            time.sleep(0.02 / self.rate)
        self.now = (time.monotonic() - self._began) * self.rate if self.rate else self.now + _STEP_S
        for drone in self.drones:
            drone.step(self.now)
        if self.ground:
            self.ground.step(self.now)
        due = not self.path or self.now > self.path[-1][0] + 0.09
        if due and any(drone.has_armed and drone.armed for drone in self.drones):
            self.path.append((self.now, [drone.xyz for drone in self.drones]))

    # Runs

    def run(self, arm=True, options=()):
        self.end_ground()
        self.out = Path(f"run_{next(self._runs)}")
        self.ground = (Command if self.rate else Missions)(self, self.out, arm, options)
        return self.ground

    def end_ground(self):
        if self.ground:
            Path(f"{self.out}.log").write_text(self.ground.log)
            self.ground.close()
        self.ground = None

    def finish(self):
        outcome = self.until(self.ground.outcome)
        self.end_ground()
        return outcome

    def refusal(self):
        """What an armed run prints, which must leave every drone on the ground."""
        self.run()
        self.until(lambda: self.ground.outcome() or any(each.has_armed for each in self.drones))
        assert not any(drone.has_armed for drone in self.drones), "preflight let it arm"
        outcome = self.finish()
        assert outcome.code == 1, outcome.log
        return outcome.log

    def load_files(self):
        """Each drone's changes, from the last run's parameter files."""
        files = [next(self.out.glob(f"uav_{uav}.param*"), None) for uav in range(len(self.drones))]
        return [
            drone.load(file) if file else {} for drone, file in zip(self.drones, files, strict=True)
        ]

    def set_up(self):
        """One round: a dry run, and its parameter files."""
        self.run(arm=False)
        outcome = self.finish()
        changes = self.load_files()
        assert outcome.code == 1, outcome.log
        assert all(changes), outcome.log
        return changes

    def serve(self, options=()):
        """Fly until every drone serves."""
        ground, count = self.run(options=options), len(self.drones)
        self.until(lambda: ground.log.count(": serve\n") == count or ground.outcome())
        assert not ground.outcome(), ground.log
        self.wait(1.5)  # for the first slot
        return ground

    def cut_links(self):
        for drone in self.drones:
            drone.link.loss = 1.0

    # The verdict

    def positions(self, since=0.0, until=math.inf):
        """[T, M, 3]"""
        return np.array([places for at, places in self.path if since <= at <= until])

    def least_gap_m(self, axes=3):
        """Seen from above, only those in the air count."""
        path, gaps = self.positions(), []
        aloft = path[..., 2] - [drone.home[2] for drone in self.drones] > (0.5 if axes == 2 else -9)
        for a, b in itertools.combinations(range(len(self.drones)), 2):
            apart = (path[:, a] - path[:, b])[aloft[:, a] & aloft[:, b], :axes]
            gaps.append(np.linalg.norm(apart, axis=-1).min())
        return min(gaps, default=math.inf)

    def farthest_outside_m(self, uav):
        edge, (east, north, _) = self.scenario.edge_m, self.drones[uav].home
        home = shapely.Point(east, north).buffer(_AROUND_HOME_M, cap_style="square")
        fence = shapely.box(-edge, -edge, edge, edge).union(home).convex_hull
        return shapely.distance(fence, shapely.points(self.positions()[:, uav, :2])).max()

    def trespass_m(self):
        """The worst breach of each of the airspace's rules, apart from the columns over the homes."""
        path, homes = self.positions(), np.array([drone.home for drone in self.drones])
        away = np.linalg.norm((path - homes)[..., :2], axis=-1) > 2.5
        worst = trespass_m(self.scenario, path[away])
        print(worst)
        return worst

    def judge(self, with_pilot=(), astray=()):
        """All stayed apart and inside the fence, and are down: at home, unless they are `astray`."""
        others = [uav for uav in range(len(self.drones)) if uav not in with_pilot]
        self.until(lambda: not any(self.drones[uav].armed for uav in others), 400, must=False)
        gap_m = self.least_gap_m()
        outside_m = max(map(self.farthest_outside_m, range(len(self.drones))))
        path, homes = self.positions(), np.array([drone.home for drone in self.drones])
        beneath = homes[:, 2]
        if self.scenario.site:
            beneath = ground_z(self.scenario, path.reshape(-1, 3)).reshape(path.shape[:2])
        top_m = (path[..., 2] - beneath).max()
        print(
            f"least gap {gap_m:.1f} m, {outside_m:.1f} m outside the fence, highest {top_m:.1f} m"
        )
        assert gap_m >= LEAST_GAP_M
        assert outside_m == 0
        assert top_m <= 120
        for uav in others:
            drone = self.drones[uav]
            assert (drone.armed, drone.height < 0.5) == (False, True), f"uav_{uav} is not down"
            assert uav in astray or math.dist(drone.xyz, drone.home) < 4
