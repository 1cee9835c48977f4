"""Filling the world's templates in from a scenario."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

import ag_comm_sim
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.flight.pads import pad_points
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.colours import uav_rgb
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.vehicles.gazebo.scenery import scenery_files

TEMPLATES = Path(ag_comm_sim.__file__).with_name("worlds")
TOP_SPEED_MPS = 20.0
_LONGEST_PERIOD_S = 0.1
_LONGEST_STEP_S = 0.01
_DROP_M = 0.15  # onto its pad, as it starts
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


def chase_pose(scenario: Scenario, uav_xyz: Sequence[float]) -> tuple[float, ...]:
    """x, y, z and pitch of a camera that looks north, from behind and above a UAV."""
    size = scenario.area.size_m
    return uav_xyz[0], uav_xyz[1] - 0.16 * size, uav_xyz[2] + 0.07 * size, 0.42


def glow(uav: int) -> list[float]:
    """A UAV's colour in the linear light that the renderer takes."""
    return [round(part**2.2, 4) for part in uav_rgb(uav)]


def render_files(scenario: Scenario, start: Positions, gui: bool, film: bool) -> dict[str, bytes]:
    """Users and cameras are only there to be looked at, so a run that nobody sees has none."""
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined
    )
    size, uav_xyz = scenario.area.size_m, start.uav_xyz[..., 0].T.tolist()
    pads = pad_points(scenario).T.tolist() if scenario.base else []
    uav_xyz = [[x, y, z + _DROP_M] for x, y, z in pads] or uav_xyz
    colours = [" ".join(map(str, glow(uav))) for uav in range(len(uav_xyz))]
    strongest = RadioModel(scenario).mean_power(start.links())[..., 0].argmax(axis=1).tolist()
    user_xy = np.asarray(start.user_xy[..., 0])
    user_xyz = np.vstack([user_xy, scenario.allowed_airspace.ground_z(user_xy)])
    meshes = scenery_files(scenario, seen=gui or film)
    values = {
        "on_site": bool(scenario.site),
        "pads": pads,
        "meshes": list(meshes),
        "size": size,
        "timing": Timing.of(scenario),
        "uavs": list(zip(uav_xyz, colours, strict=True)),
        "users": [
            (xyz, colours[uav]) for xyz, uav in zip(user_xyz.T.tolist(), strongest, strict=True)
        ],
        "overview": f"0 {-0.9 * size} {1.05 * size} 0 0.93 1.5708",
        "chase": chase_pose(scenario, uav_xyz[0]),
        "gui": gui,
        "film": film,
        "frame_hz": _FRAMES / scenario.time.duration_s if film else 1,
    }
    return meshes | {
        name: environment.get_template(f"{name}.jinja").render(values).encode()
        for name in ("field.sdf", "window.config")
    }
