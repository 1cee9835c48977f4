"""A site seen from above: shaded ground, buildings by their height, and trees."""

import numpy as np
from matplotlib import rc_context
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from PIL import Image

from ag_comm_sim.site.grid import block_max
from ag_comm_sim.site.surface import Site

# Muted, so that what is drawn on top stands out.
_GROUND = LinearSegmentedColormap.from_list("ground", ["#f3f1ea", "#d9c9a3"])
_BUILDINGS = LinearSegmentedColormap.from_list("buildings", ["#b4b7bf", "#2f3444"])
_TREES = np.array([140, 178, 128])
_TO_SUN = np.array([-0.5, 0.5, np.sqrt(0.5)])  # from the north-west, as on printed maps
_LEAST_RANGE_M = 30.0  # so that a flat place or a low village does not use the whole scale


def site_image(site: Site, pixels: int = 1_000) -> np.ndarray:
    """RGB bytes [pixels, pixels, 3] of the whole field. North is up, so row 0 is the northernmost."""
    factor = max(len(site.ground_m) // (2 * pixels), 1)
    ground, buildings, trees = (
        block_max(layer, factor) for layer in (site.ground_m, site.buildings_m, site.trees_m)
    )
    land = _GROUND(_ground_scale(site)(ground), bytes=True)[..., :3]
    land[trees > 0] = _TREES
    colours = land * _sunlight(ground, site.cell_m * factor)[..., None]
    built = buildings > 0
    colours[built] = _BUILDINGS(_building_scale(site)(buildings[built]), bytes=True)[..., :3]
    image = Image.fromarray(colours[::-1].clip(0, 255).astype(np.uint8))
    overhang = (len(ground) - len(site.ground_m) / factor) / 2
    field = (overhang, overhang, len(ground) - overhang, len(ground) - overhang)
    return np.array(image.resize((pixels, pixels), Image.Resampling.BOX, box=field))


def site_picture(site: Site, title: str) -> Figure:
    """The image with axes in metres, contours of the ground, and a scale of the buildings' heights."""
    with rc_context({"text.parse_math": False, "font.size": 9}):
        figure = Figure(figsize=(9, 8), layout="constrained")
        axes = figure.subplots()
        edge = site.size_m / 2
        axes.imshow(site_image(site), extent=(-edge, edge, -edge, edge))
        if origin := site.origin:
            title += f", around {origin.latitude_deg:.5f}, {origin.longitude_deg:.5f}"
        legend = ["green: trees"] if site.trees_m.any() else []
        if np.ptp(site.ground_m) >= 5:
            step = max(len(site.ground_m) // 200, 1)
            centres = site.ground.centres_m[::step]
            altitude = site.ground_m[::step, ::step] + (origin.altitude_m if origin else 0)
            lines = axes.contour(centres, centres, altitude, 6, colors="#8a6d3b", linewidths=0.5)
            axes.clabel(lines, fmt="%g", fontsize=7)
            legend.append("brown lines: the ground's altitude (m)")
        axes.set_title(title, loc="left")
        axes.set_title("\n".join(legend), loc="right", fontsize=8)
        axes.set(xlabel="east (m)", ylabel="north (m)")
        if site.buildings_m.any():
            scale = ScalarMappable(_building_scale(site), _BUILDINGS)
            figure.colorbar(scale, ax=axes, shrink=0.5, extend="max", label="building height (m)")
    return figure


def _ground_scale(site: Site) -> Normalize:
    lowest = float(site.ground_m.min())
    return Normalize(lowest, max(float(site.ground_m.max()), lowest + _LEAST_RANGE_M))


def _building_scale(site: Site) -> Normalize:
    """One spire should not leave every other roof the same shade."""
    heights = site.buildings_m[site.buildings_m > 0]
    tall = float(np.percentile(heights, 99)) if len(heights) else 0
    return Normalize(0, max(tall, _LEAST_RANGE_M))


def _sunlight(ground_m: np.ndarray, cell_m: float) -> np.ndarray:
    """How bright each cell is, with level ground at 1."""
    rise_north, rise_east = np.gradient(ground_m, cell_m)
    facing = _TO_SUN[2] - _TO_SUN[0] * rise_east - _TO_SUN[1] * rise_north
    lit = facing.clip(min=0) / np.sqrt(1 + rise_east**2 + rise_north**2) / _TO_SUN[2]
    return (0.7 + 0.3 * lit).astype(np.float32)
