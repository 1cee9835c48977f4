"""Everything that a user chooses about a run, checked before any node starts."""

import os
import re
import time
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from ag_comm_agents.catalogue import find_policy
from ag_comm_sim.episodes.trace import require_traceable
from ag_comm_sim.nodes.network import OPEN_VARIABLE, claim
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import Autopilot, Fleet, load_fleet
from ag_comm_sim.scenario_files import at_origin
from ag_comm_sim.settings import Settings, validate
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.files import require_unused

_FASTEST_REHEARSAL = 20.0


class Playback(Settings):
    """Where and how fast a graph plays."""

    rate: float = Field(1.0, ge=0)  # 0 is as fast as possible
    namespace: str = ""

    @field_validator("rate", mode="before")
    @classmethod
    def _factor_or_max(cls, value: Any) -> Any:
        # A typed zero may mean a pause.
        if isinstance(value, str) and re.fullmatch(r"[0.]+", value):
            raise ValueError("should be above zero, or 'max'")
        return 0.0 if value == "max" else value

    @field_validator("namespace")
    @classmethod
    def _absolute(cls, value: str) -> str:
        parts = [part for part in value.split("/") if part]
        if len(parts) > 3 or not all(
            re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", part) for part in parts
        ):
            raise ValueError(
                f"'{value}' should be letters, digits and underscores, not starting with a digit"
            )
        return "".join(f"/{part}" for part in parts)


class RunPlan(Playback):
    scenario: Scenario = Scenario()
    policy: str
    seed: int = Field(0, ge=0, lt=2**63)
    out: Path = Path("runs")
    record: Path | None = None
    without: tuple[str, ...] = ()  # agents whose policy nodes the user runs
    paused: bool = False
    deadline_s: float = Field(2.0, gt=0)
    start_timeout_s: float = Field(30.0, gt=0)

    compact: bool = False  # as few processes as is safe; else each node has its own
    users_per_process: int = Field(0, ge=0)

    backend: Literal["kinematic", "gazebo", "mavlink"] = "kinematic"
    gui: bool = False
    film: Path | None = None
    fleet: Fleet | None = None
    arm: bool = False
    stand_in: Autopilot | None = None
    onboard: tuple[str, ...] = ()  # UAVs whose nodes run on their own computers
    aboard: str = ""  # set on such a computer: the UAV that it is

    @model_validator(mode="after")
    def _fits_together(self) -> "RunPlan":
        if (self.gui or self.film) and self.backend != "gazebo":
            raise ValueError("gui and film show Gazebo; add --backend gazebo")
        if self.scenario.uavs.climb_mps and self.backend != "kinematic":
            raise ValueError(
                f"{self.backend} holds each UAV at its altitude; leave uavs.climb_mps out"
            )
        drones = self.fleet.drones if self.fleet else ()
        if (self.arm or self.stand_in or self.onboard or drones) and self.backend != "mavlink":
            raise ValueError("arm, onboard and a fleet's drones need --backend mavlink")
        if self.backend == "mavlink" and not (drones or self.stand_in):
            raise ValueError(
                "mavlink needs --fleet FILE with some drones, or --stand-in px4|ardupilot"
            )
        if self.backend == "mavlink" and not 0 < self.rate <= _FASTEST_REHEARSAL:
            raise ValueError(
                f"mavlink runs on the wall clock; a rehearsal's rate is {_FASTEST_REHEARSAL:g} at most"
            )
        uavs = [f"uav_{index}" for index in range(self.scenario.uavs.count)]
        users = [f"user_{index}" for index in range(self.scenario.users.count)]
        if unknown := sorted(
            {*self.without} - {*uavs, *users} | {*self.onboard, self.aboard} - {"", *uavs}
        ):
            raise ValueError(
                f"'{unknown[0]}' is not one of uav_0 to {uavs[-1]} and user_0 to {users[-1]}"
            )
        return self


def _checked(choices: dict[str, Any]) -> RunPlan:
    scenario: Scenario = choices["scenario"]
    given = {name: value for name, value in choices.items() if value is not None}
    given.setdefault("policy", scenario.policy)
    if "stand_in" in given:
        given.setdefault("backend", "mavlink")
        given["rate"] = 10.0 if given.get("rate") == "max" else given.get("rate")
    if "fleet" in given:
        given["fleet"] = load_fleet(str(given["fleet"]), scenario)
        scenario = at_origin(scenario, given["fleet"].origin, f"with the fleet {choices['fleet']}")
        given["scenario"] = scenario
    plan = validate(RunPlan, given, "run")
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
    return plan


def make_onboard_plan(uav: int | str, **choices: Any) -> RunPlan:
    return _checked(choices | {"backend": "mavlink", "aboard": f"uav_{uav}"})


def make_plan(**choices: Any) -> RunPlan:
    """A choice that is None takes its default. That of `out` is a new folder, which this makes."""
    plan = _checked(choices)
    require_traceable(plan.scenario, episodes=1)
    claim(f"{plan.namespace}/world").close()
    if plan.record:
        require_unused(plan.record, folder=True)
    if plan.backend == "gazebo":
        _require_gazebo(plan)
    if not choices.get("out"):
        return plan.model_copy(update={"out": _fresh_folder(Path(plan.policy).stem)})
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


def _fresh_folder(name: str) -> Path:
    stem = f"runs/{time.strftime('%Y%m%d-%H%M%S')}-{re.sub(r'[^A-Za-z0-9-]+', '_', name)[-40:]}"
    folder, count = Path(stem), 1
    while True:
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            folder = Path(f"{stem}-{(count := count + 1)}")
        else:
            return folder
