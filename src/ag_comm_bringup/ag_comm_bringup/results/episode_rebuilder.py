"""Working an episode out again from the world's messages, live or from a bag."""

import numpy as np
from ag_comm_msgs.msg import Positions, Rulings, RunStatus

from ag_comm_bringup.results.flight import Flight, FlightLog
from ag_comm_sim.episodes.engine import Engine
from ag_comm_sim.episodes.state import Slot, State
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.ros import messages
from ag_comm_sim.ros.duty_messages import duty_fits, read_airframes, read_events
from ag_comm_sim.ros.plain import Opening
from ag_comm_sim.scenario import Scenario


class EpisodeRebuilder:
    """Pairs each slot's positions with its rulings, whichever comes first. A reset starts it afresh."""

    def __init__(self, scenario: Scenario, seed: int) -> None:
        self._scenario = scenario
        self._seed = seed
        self._positions: dict[int, Opening] = {}
        self._rulings: dict[int, Rulings] = {}
        self._last_stamp = -1
        self.status = RunStatus()
        self.invalid = 0
        self._begin(episode=0)

    @property
    def slots(self) -> int:
        return self._log.slots

    @property
    def ended(self) -> bool:
        return self.status.state >= RunStatus.FINISHED

    def on_status(self, status: RunStatus) -> None:
        self.status = status

    def on_positions(self, message: Positions) -> None:
        self.on_opening(Opening.of(message, self._scenario))

    def on_opening(self, opening: Opening) -> None:
        if opening.stamp > self._last_stamp:
            self._positions.setdefault(opening.stamp, opening)
            self._pair(opening.stamp)

    def on_rulings(self, message: Rulings) -> None:
        if (stamp := messages.stamp_of(message)) > self._last_stamp:
            self._rulings.setdefault(stamp, message)
            self._pair(stamp)

    def _begin(self, episode: int) -> None:
        self._episode = episode
        self._log = FlightLog(self._scenario)
        noise = NamedNoise(self._seed, [episode], range(self._scenario.users.count))
        self._engine = Engine(self._scenario, noise)
        self._state: State | None = None
        self._held = 0
        self._measured: set[int] = set()

    def _pair(self, stamp: int) -> None:
        if stamp in self._positions and stamp in self._rulings:
            self._last_stamp = stamp
            self._add(self._positions.pop(stamp), self._rulings.pop(stamp))

    def _add(self, opening: Opening, rulings: Rulings) -> None:
        if opening.episode != self._episode:
            self._begin(opening.episode)
        positions = opening.positions
        in_turn = self._log.next_slot <= opening.slot < self._scenario.time.slots
        if positions is None or not (in_turn and self._fits(rulings)):
            self.invalid += 1
            return
        power = np.asarray(self._engine.received_power(positions))
        if rulings.measured_users:
            power[rulings.measured_users, :, 0] = np.reshape(
                rulings.measured_power, (-1, power.shape[1])
            )
        state = self._engine.open(positions, self._state, power, slot=opening.slot)
        self._state, service = self._engine.serve(state, np.array(rulings.access)[:, None])
        cancelled = np.zeros((self._scenario.uavs.count, 1), dtype=bool)
        cancelled[list(rulings.cancelled_uavs)] = True
        events = read_events(rulings, opening.slot * self._scenario.time.slot_s)
        slot = Slot(positions, service, cancelled, read_airframes(rulings), events)
        self._log.add(opening.slot, slot)
        self._held += len(rulings.held_uavs) + len(rulings.held_users)
        self._measured.update(rulings.measured_users)

    def _fits(self, rulings: Rulings) -> bool:
        uavs, users = self._scenario.uavs.count, self._scenario.users.count
        return (
            len(rulings.access) == users
            and max([*rulings.access, *rulings.cancelled_uavs]) < uavs
            and max(rulings.measured_users, default=0) < users
            and len(rulings.measured_power) == uavs * len(rulings.measured_users)
            and all(0 <= power < np.inf for power in rulings.measured_power)
            and duty_fits(rulings, self._scenario)
        )

    def flight(self) -> Flight:
        status = self.status
        whole = self.slots == self._scenario.time.slots
        outcome = (
            "failed" if status.state == RunStatus.FAILED else "finished" if whole else "partial"
        )
        played_s = (status.slots - 1) * self._scenario.time.slot_s
        return self._log.flight(
            scenario_name=status.scenario_name,
            policy=status.policy,
            caveats=list(status.caveats),
            seed=status.seed,
            episode=self._episode,
            backend=status.backend,
            status=outcome,
            reason=status.reason,
            realtime_factor=played_s / status.wall_time if status.wall_time > 0 else None,
            held=self._held,
            late=status.late,
            rejected=status.rejected,
            interventions=status.interventions,
            measured_users=sorted(self._measured),
        )
