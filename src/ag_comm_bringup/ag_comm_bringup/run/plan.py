"""A run's options, checked together before any node starts."""

import os
from pathlib import Path
from typing import Any

from pydantic import field_validator, model_validator

from ag_comm_agents.catalogue import find_policy
from ag_comm_sim.episodes.trace import require_traceable
from ag_comm_sim.flight.backends import BACKENDS, Backend
from ag_comm_sim.nodes.network import OPEN_VARIABLE, claim
from ag_comm_sim.run_options import RunOptions
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import load_fleet
from ag_comm_sim.scenario.safety import SafetyLimits
from ag_comm_sim.scenario_files import at_origin
from ag_comm_sim.settings import validate
from ag_comm_sim.support.errors import InputError, note
from ag_comm_sim.support.files import fresh_run_folder, require_unused

_FASTEST_REHEARSAL = 20.0


class RunPlan(RunOptions):
    """The options, with their scenario and all that follows from them."""

    scenario: Scenario = Scenario()
    scenario_name: str = ""  # as a label
    out: Path = Path("runs")
    safety: SafetyLimits = SafetyLimits()  # Gazebo's; real drones take theirs from `fleet`
    aboard: str = ""  # set on such a computer: the UAV that it is

    @property
    def flown_by(self) -> Backend:
        return BACKENDS[self.backend]

    @property
    def only_checks(self) -> bool:
        """Whether it checks real drones, and arms none."""
        return self.flown_by.has_autopilots and not self.arm

    @field_validator("out", "record", "film")
    @classmethod
    def _from_home(cls, path: Path | None) -> Path | None:
        """A shell leaves the tilde in `out:=~/run` and in `--out=~/run`."""
        return path and path.expanduser()

    @model_validator(mode="after")
    def _fits_together(self) -> "RunPlan":
        if (self.gui or self.film) and not self.flown_by.simulator:
            raise ValueError("gui and film show Gazebo; add --backend gazebo")
        drones = self.fleet.drones if self.fleet else ()
        if (
            self.arm or self.stand_in or self.onboard or drones
        ) and not self.flown_by.has_autopilots:
            raise ValueError("arm, onboard and a fleet's drones need --backend mavlink")
        if self.flown_by.has_autopilots and not (drones or self.stand_in):
            raise ValueError(
                "mavlink needs --fleet FILE with some drones, or --stand-in px4|ardupilot"
            )
        if self.flown_by.has_autopilots and not 0 < self.rate <= _FASTEST_REHEARSAL:
            raise ValueError(
                f"mavlink runs on the wall clock; a rehearsal's rate is {_FASTEST_REHEARSAL:g} at most"
            )
        altitude_m, ceiling_m = self.scenario.uavs.altitude_m, self.scenario.airspace.real_ceiling_m
        if self.flown_by.has_autopilots and altitude_m > ceiling_m:
            raise ValueError(
                f"uavs.altitude_m {altitude_m:g} is above the ceiling of {ceiling_m:g} m for real "
                "drones; lower it, or set airspace.ceiling_m if you may fly higher"
            )
        if self.scenario.base and (self.onboard or self.aboard):
            raise ValueError(
                "with a base every node runs on the ground, since a pack swap would switch off a "
                "drone's own computer; leave onboard out"
            )
        if (
            self.scenario.base
            and self.flown_by.has_autopilots
            and not self.scenario.uavs.has_battery
        ):
            raise ValueError("real drones are relieved by their batteries; give uavs.endurance_min")
        uavs = [f"uav_{index}" for index in range(self.scenario.uavs.count)]
        users = [f"user_{index}" for index in range(self.scenario.users.count)]
        if unknown := sorted(
            {*self.without} - {*uavs, *users} | {*self.onboard, self.aboard} - {"", *uavs}
        ):
            raise ValueError(
                f"'{unknown[0]}' is not one of uav_0 to {uavs[-1]} and user_0 to {users[-1]}"
            )
        return self


def _simulated_limits(plan: RunPlan, source: str) -> SafetyLimits:
    """The limits that a fleet file sets for simulated UAVs. Any that would be ignored are refused."""
    given = plan.fleet.safety.model_dump(exclude_unset=True) if plan.fleet else {}
    usable = SafetyLimits.model_fields if plan.flown_by.has_inertia else ()
    if unusable := [f"safety.{key}" for key in given if key not in usable]:
        others = f"; it takes {', '.join(usable)}" if usable else ", which has no safety stage"
        raise InputError(
            f"{source}: {', '.join(unusable)} would have no effect on the {plan.backend} back end{others}"
        )
    return SafetyLimits(**given)


def _note_slower_climbs(plan: RunPlan) -> None:
    most_mps = (plan.fleet.safety if plan.fleet else plan.safety).climb_mps
    if plan.flown_by.has_inertia and plan.scenario.uavs.climb_mps > most_mps:
        note(
            f"the safety stage climbs at {most_mps:g} m/s at most; for all of uavs.climb_mps, "
            "raise safety.climb_mps in a fleet file"
        )


def _checked(choices: dict[str, Any]) -> RunPlan:
    scenario: Scenario = choices["scenario"]
    given = {name: value for name, value in choices.items() if value is not None}
    given.setdefault("policy", scenario.policy)
    scenario = given["scenario"] = find_policy(given["policy"]).fit(scenario)
    if "stand_in" in given:
        given.setdefault("backend", "mavlink")
        given["rate"] = 10.0 if given.get("rate") == "max" else given.get("rate")
    if "fleet" in given:
        given["fleet"] = load_fleet(str(given["fleet"]), scenario)
        scenario = at_origin(scenario, given["fleet"].origin, f"with the fleet {choices['fleet']}")
        given["scenario"] = scenario
    plan = validate(RunPlan, given, "run")
    if plan.fleet and not plan.flown_by.has_autopilots:
        plan = plan.model_copy(update={"safety": _simulated_limits(plan, choices["fleet"])})
    if plan.standby_users:
        users = scenario.users.with_standby(plan.standby_users).model_dump()
        scenario = validate(Scenario, scenario.model_dump() | {"users": users}, "--standby-users")
        plan = plan.model_copy(update={"scenario": scenario})
    _note_slower_climbs(plan)
    policy = find_policy(plan.policy)
    policy.make(scenario)
    if (plan.onboard or plan.aboard) and not policy.decentralised:
        raise InputError(f"{plan.policy} decides for everyone at once, so it cannot run on board")
    if (plan.onboard or plan.aboard) and os.environ.get(OPEN_VARIABLE) != "1":
        raise InputError(
            f"drones and ground can only meet with {OPEN_VARIABLE}=1; see docs/hardware.md"
        )
    for drone in plan.fleet.drones if plan.fleet and not plan.stand_in else ():
        here = (
            plan.aboard == f"uav_{drone.uav}"
            if plan.aboard
            else f"uav_{drone.uav}" not in plan.onboard
        )
        if here:
            drone.require_port(choices["fleet"])
            drone.signing_key()
    return plan


def make_onboard_plan(uav: int | str, **choices: object) -> RunPlan:
    return _checked(choices | {"backend": "mavlink", "aboard": f"uav_{uav}"})


def make_plan(**choices: object) -> RunPlan:
    """A choice that is None takes its default. That of `out` is a new folder, which this makes."""
    plan = _checked(choices)
    require_traceable(plan.scenario, episodes=1)
    claim(f"{plan.namespace}/world").close()
    if plan.record:
        require_unused(plan.record, folder=True)
    if plan.flown_by.simulator:
        _require_gazebo(plan)
    if not choices.get("out"):
        return plan.model_copy(update={"out": fresh_run_folder(Path(plan.policy).stem)})
    require_unused(plan.out, folder=True)
    return plan


def _require_gazebo(plan: RunPlan) -> None:
    from ag_comm_sim.vehicles.gazebo.installation import find_gazebo
    from ag_comm_sim.vehicles.gazebo.world_file import require_flyable

    require_flyable(plan.scenario)
    find_gazebo()
    if plan.film:
        require_unused(plan.film)
    if plan.gui and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise InputError(
            "there is no display for Gazebo's window; leave gui out, or render with --film FILE.gif"
        )
