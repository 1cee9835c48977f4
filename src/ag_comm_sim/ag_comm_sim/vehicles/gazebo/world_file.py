"""Filling the world's templates in from a scenario."""

import math
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

import ag_comm_sim
from ag_comm_sim.arrays import Array
from ag_comm_sim.colours import uav_rgb
from ag_comm_sim.errors import InputError
from ag_comm_sim.scenario import Scenario

TEMPLATES = Path(ag_comm_sim.__file__).with_name("worlds")
TOP_SPEED_MPS = 20.0
_LONGEST_PERIOD_S = 0.1
_LONGEST_STEP_S = 0.01
_FRAMES = 80  # in a film


@dataclass(frozen=True)
class Timing:
    """A slot is some control periods, each of some physics steps."""

    periods: int
    steps: int
    period_s: float

    @classmethod
    def of(cls, scenario: Scenario) -> "Timing":
        periods = math.ceil(scenario.time.slot_s / _LONGEST_PERIOD_S - 1e-9)
        period_s = scenario.time.slot_s / periods
        return cls(periods, max(math.ceil(period_s / _LONGEST_STEP_S - 1e-9), 2), period_s)

    @property
    def step_s(self) -> float:
        return self.period_s / self.steps


def require_flyable(scenario: Scenario) -> None:
    if scenario.uavs.speed_mps > TOP_SPEED_MPS:
        raise InputError(
            f"uavs.speed_mps is {scenario.uavs.speed_mps:g}, but the quadrotor does {TOP_SPEED_MPS:g} at most"
        )


def chase_pose(scenario: Scenario, uav_xyz: Array) -> tuple[float, ...]:
    """x, y, z and pitch of a camera that looks north, from behind and above a UAV."""
    size = scenario.area.size_m
    return uav_xyz[0], uav_xyz[1] - 0.16 * size, uav_xyz[2] + 0.07 * size, 0.42


def render_world(scenario: Scenario, uav_xyz: Array, user_xy: Array, gui: bool, film: bool) -> str:
    """Users and cameras are only there to be looked at, so a run that nobody sees has none."""
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined
    )
    return environment.get_template("field.sdf.jinja").render(
        size=scenario.area.size_m,
        timing=Timing.of(scenario),
        uavs=[
            (xyz, " ".join(map(str, uav_rgb(uav)))) for uav, xyz in enumerate(uav_xyz.T.tolist())
        ],
        users=user_xy.T.tolist(),
        chase=chase_pose(scenario, uav_xyz[:, 0]),
        gui=gui,
        film=film,
        frame_hz=_FRAMES / scenario.time.duration_s if film else 1,
    )
