"""A slot as seen from above, quickly enough for a film of an episode."""

import numpy as np
from PIL import Image, ImageDraw

from ag_comm_sim.episodes.state import State
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.colours import NO_FLY, uav_colour

_SIDE = 512  # pixels
_USER_RADIUS, _UAV_RADIUS = 4, 11


def snapshot(scenario: Scenario, state: State) -> np.ndarray:
    """The batch's first episode [512, 512, 3], with north up and each user in its UAV's colour."""

    def pixels(xy: np.ndarray) -> list[tuple[float, float]]:
        """Of places [2, N]."""
        east, north = xy / scenario.area.size_m * _SIDE
        return list(zip((_SIDE / 2 + east).tolist(), (_SIDE / 2 - north).tolist(), strict=True))

    picture = _ground(scenario)
    draw = ImageDraw.Draw(picture)
    for zone in scenario.zones:
        draw.polygon(pixels(zone.outline.T), outline=NO_FLY, width=2)
    positions = state.positions
    uavs = pixels(np.asarray(positions.uav_xyz)[:2, :, 0])
    users = pixels(np.asarray(positions.user_xy)[..., 0])
    for user, (x, y) in enumerate(users):
        if positions.user_active is None or positions.user_active[user, 0]:
            uav = int(state.service.access[user, 0].item()) if state.service else -1
            if uav >= 0:
                draw.line([(x, y), uavs[uav]], uav_colour(uav))
            corners = [x - _USER_RADIUS, y - _USER_RADIUS, x + _USER_RADIUS, y + _USER_RADIUS]
            draw.ellipse(corners, uav_colour(uav), "white")
    for uav, place in enumerate(uavs):
        if positions.uav_active is None or positions.uav_active[uav, 0]:
            draw.regular_polygon((place, _UAV_RADIUS), 3, fill=uav_colour(uav), outline="black")
    return np.array(picture)


def _ground(scenario: Scenario) -> Image.Image:
    """White, with a site's buildings in grey."""
    built = np.zeros((_SIDE, _SIDE), dtype=bool)
    if site := scenario.surface:
        across = ((np.arange(_SIDE) + 0.5) / _SIDE - 0.5) * scenario.area.size_m
        built = site.indoors.at(np.stack(np.meshgrid(across, -across)))
    return Image.fromarray(np.where(built, 200, 255).astype(np.uint8)).convert("RGB")
