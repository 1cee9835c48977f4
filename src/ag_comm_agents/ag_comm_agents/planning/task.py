"""What a plan is asked for."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ag_comm_agents.planning.draws import people_snapshots
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.time import MAX_SLOTS
from ag_comm_sim.settings import replaced, validate
from ag_comm_sim.support.errors import InputError, note

MAX_HOURS = 168
MAX_MARGIN_DB = 30
USUAL_SHARE = 0.95
USUAL_MARGIN_DB = 5.0  # about how far the site channel is from ray tracing

_FULLEST_LINK = 0.8  # of a backhaul link, when there is a margin


@dataclass(frozen=True)
class Task:
    scenario: Scenario
    share: float = USUAL_SHARE  # of the people, who must get `users.required_rate_bps`
    margin_db: float = USUAL_MARGIN_DB  # the standard deviation of the channel's error
    hours: float | None = None  # for which to count spares and packs
    seed: int = 0

    @property
    def duration_s(self) -> float:
        return self.hours * 3600 if self.hours else self.scenario.time.duration_s

    @property
    def rate_bps(self) -> float:
        assert self.scenario.users.required_rate_bps
        return self.scenario.users.required_rate_bps

    @property
    def spread_db(self) -> float:
        """The margin, and the shadowing that the scenario itself has."""
        return float(np.hypot(self.margin_db, self.scenario.radio.channel.shadowing_db))

    @property
    def fullest_link(self) -> float:
        """The share of a backhaul link's capacity that is counted on."""
        return _FULLEST_LINK if self.margin_db else 1.0

    @cached_property
    def user_xy(self) -> np.ndarray:
        """Snapshots [2, K, S] of where everyone is. One is enough for people who stand still."""
        return people_snapshots(self.scenario, self.seed)

    def changed(self, changes: dict[str, object]) -> "Task":
        """The same people under other settings, given by keys such as `radio.bandwidth_hz`."""
        task = replace(self, scenario=with_keys(self.scenario, changes))
        task.__dict__["user_xy"] = self.user_xy
        return task


def make_task(
    scenario: Scenario, share: float, margin_db: float, hours: float | None, seed: int
) -> Task:
    """From what a user gave. The task's scenario lasts for `hours`, and has a fleet of one."""
    if not scenario.direction.users_choose:
        raise InputError("a plan is for a downlink; leave out 'kind: uplink'")
    if not scenario.users.required_rate_bps:
        raise InputError(
            "a plan needs the rate that each person is to get, "
            "as in --set users.required_rate_bps=250e3"
        )
    if not 0 < share <= 1:
        meant = f"; for {share:g}%, write {share / 100:g}" if 1 < share <= 100 else ""
        raise InputError(f"share is {share:g}, but should be above 0 and at most 1{meant}")
    if not 0 <= margin_db <= MAX_MARGIN_DB:
        raise InputError(f"the margin is {margin_db:g} dB, but should be from 0 to {MAX_MARGIN_DB}")
    if seed < 0:
        raise InputError(f"seed is {seed}, but should be 0 or more")
    changes: dict[str, object] = {
        "uavs.count": 1,
        "uavs.start": None,
        "uavs.start_heights_m": None,
        "events": [event.model_dump() for event in scenario.events if not event.uavs],
    }
    if any(event.uavs for event in scenario.events):
        note("the plan leaves out the events that name UAVs, since it has a fleet of its own")
    if scenario.backhaul:
        changes["backhaul.relays"] = ()
    if hours is not None:
        changes["time.duration_s"] = _duration_s(scenario, hours)
    return Task(with_keys(scenario, changes), share, margin_db, hours, seed)


def _duration_s(scenario: Scenario, hours: float) -> float:
    """In whole slots, and no more of them than an episode can have."""
    if not 0 < hours <= MAX_HOURS:
        raise InputError(f"hours is {hours:g}, but should be above 0 and at most {MAX_HOURS}")
    if scenario.base is None or not scenario.uavs.has_battery:
        raise InputError(
            "a rota needs a base and a battery, "
            "as in --set 'base.at=[0,0]' --set uavs.endurance_min=25"
        )
    return min(scenario.time.slots_in(hours * 3600), MAX_SLOTS) * scenario.time.slot_s


def with_keys(scenario: Scenario, changes: dict[str, object]) -> Scenario:
    tree: object = scenario.model_dump()
    for key, value in changes.items():
        tree = replaced(tree, key, value)
    return validate(Scenario, tree, "the plan")
