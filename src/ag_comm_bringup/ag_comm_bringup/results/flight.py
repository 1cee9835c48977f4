"""One played episode with its figures, and the run folder that stores it."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import play
from ag_comm_bringup.exports.tables import Row, write_csv
from ag_comm_bringup.results.gaps import Gaps, bridge, gap_slots, recorded_slots, spanned_slots
from ag_comm_bringup.results.users import UserTally
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.figures import Tally
from ag_comm_sim.episodes.state import Slot
from ag_comm_sim.episodes.trace import Trace, events_of, restored, save_trace
from ag_comm_sim.flight.airframes import FlightEvent
from ag_comm_sim.mobility import RecordedCrowd
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.stored_site import on_site_copy, save_site_copy
from ag_comm_sim.settings import validate
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.files import write_atomically

RESULT_NAME = "result.json"
TRACE_NAME = "trace.npz"
USERS_NAME = "users.csv"

_Seconds = Annotated[float, Field(ge=0, le=1e9)]


class _StoredResult(BaseModel):
    """result.json. Its other keys are all numbers: the figures and the counts."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)
    __pydantic_extra__: dict[str, int | float]

    scenario_name: str = ""
    policy: str
    caveats: list[str]
    seed: int = Field(ge=0)
    episode: int = Field(ge=0)
    backend: str
    status: str
    reason: str
    realtime_factor: float | None
    measured_users: list[int]
    slots: int = Field(ge=1)
    gaps_s: list[tuple[_Seconds, _Seconds]] = []
    events: list[dict[str, object]] = []  # for readers; the trace's own are the ones in use
    scenario: Scenario


@dataclass(frozen=True)
class Flight:
    scenario: Scenario
    result: dict[str, Any]  # the figures, and how the run went
    trace: dict[str, np.ndarray]  # one episode: [1, T, ...]

    @property
    def recorded(self) -> np.ndarray:
        """For each slot of the trace, whether it is known and not in a gap of the recording."""
        return recorded_slots(
            self.result["slots"], self.result["gaps_s"], self.scenario.time.slot_s
        )

    @property
    def events(self) -> list[FlightEvent]:
        return events_of(self.trace)

    @property
    def users(self) -> list[Row]:
        """Each user's name, last place and service."""
        tally = UserTally(self.scenario)
        bits, present, xy = (self.trace[name][0] for name in ("bits", "user_present", "user_xy"))
        tally.add(bits.T, present.T)
        tally.place_xy = xy[-1].T
        return tally.rows()

    def save(self, folder: Path) -> None:
        save_trace(folder / TRACE_NAME, self.trace)
        save_site_copy(self.scenario, folder)
        write_csv(folder / USERS_NAME, self.users)
        content = self.result | {"scenario": self.scenario.model_dump(mode="json")}
        with write_atomically(folder / RESULT_NAME) as file:
            file.write(json.dumps(content, indent=2).encode())

    @classmethod
    def load(cls, folder: Path) -> "Flight":
        try:
            result = json.loads((folder / RESULT_NAME).read_bytes())
            with np.load(folder / TRACE_NAME) as arrays:
                stored_trace = dict(arrays)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{folder}: not a whole run folder ({error})") from None
        stored = validate(_StoredResult, result, str(folder / RESULT_NAME))
        slots = spanned_slots(stored.slots, stored.gaps_s, stored.scenario.time.slot_s)
        in_order = np.diff([*np.ravel(stored.gaps_s), slots * stored.scenario.time.slot_s]) > 0
        scenario = on_site_copy(stored.scenario, folder)
        trace = restored(stored_trace, scenario, slots)
        if trace is None or not in_order.all():
            raise InputError(f"{folder}: its {TRACE_NAME} does not belong to its {RESULT_NAME}")
        return cls(scenario, stored.model_dump(mode="json", exclude={"scenario"}), trace)

    def flown_by(self, policy: str) -> "Flight":
        """What `policy` would have done from the same start, over the same users and under the same commands."""
        seed, episode = self.result["seed"], self.result["episode"]
        start = np.concatenate(
            [self.trace["uav_xy"][:, 0].T, self.trace["uav_z"][None, :, 0].transpose(0, 2, 1)]
        )
        crowd = RecordedCrowd(self.trace["user_xy"].transpose(1, 3, 2, 0))
        slots = len(self.recorded)
        gaps_s = self.result["gaps_s"]
        same = {"crowd": crowd, "uav_xyz": start, "commands": self.events}
        flown = simulate(self.scenario, policy, seed, episode, slots, gaps_s, **same)
        flown.result["scenario_name"] = self.result.get("scenario_name", "")
        return flown


class FlightLog:
    """Turns the slots of one episode into a Flight."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._tally = Tally(scenario, 1)
        self._trace = Trace(scenario)
        self._gaps_s: list[list[float]] = []
        self._events: list[dict[str, object]] = []
        self.next_slot = 0

    @property
    def slots(self) -> int:
        return self._tally.slots

    def add(self, index: int, slot: Slot) -> None:
        """Any slots since the last one that was added are a gap."""
        self._trace.put(index, slot)
        if gap := range(self.next_slot, index):
            slot_s = self._scenario.time.slot_s
            self._gaps_s.append([round(gap.start * slot_s, 6), round(gap.stop * slot_s, 6)])
            bridge(self._trace.arrays, gap, self._scenario.surface)
            self._tally.skip(len(gap), slot)
        self._tally.add(slot)
        self._events += [event.as_json() for event in slot.events]
        self.next_slot = index + 1

    def flight(self, **about: Any) -> Flight:
        figures = {name: values.item() for name, values in self._tally.figures().items()}
        result = {**about, **figures, "slots": self.slots, "gaps_s": self._gaps_s}
        result["events"] = self._events
        return Flight(self._scenario, result, self._trace.contents)


def simulate(
    scenario: Scenario,
    policy: str,
    seed: int = 0,
    episode: int = 0,
    slots: int | None = None,
    gaps_s: Gaps = (),
    **start: Any,
) -> Flight:
    """Play one episode without ROS. It flies on through `gaps_s`, but does not count them."""
    episodes = Episodes(scenario, NamedNoise(seed, [episode], range(scenario.users.count)), **start)
    log, source = FlightLog(scenario), find_policy(policy)
    slots = slots or scenario.time.slots
    uncounted = {index for gap in gap_slots(gaps_s, scenario.time.slot_s) for index in gap}
    first = 0
    while first in uncounted:  # the UAVs wait for a recording that began late
        episodes.move(np.zeros((2, scenario.uavs.count, 1)))
        first += 1
    for index, slot in enumerate(play(episodes, source.make(scenario), slots - first), first):
        if index not in uncounted:
            log.add(index, slot)
    return log.flight(
        policy=policy,
        caveats=source.caveats(scenario),
        seed=seed,
        episode=episode,
        backend="batched",
        status="finished",
    )
