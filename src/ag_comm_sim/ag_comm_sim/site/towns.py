"""Made-up towns: blocks between streets, cut into plots, on flat ground or in a valley."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ag_comm_sim.site.grid import Grid
from ag_comm_sim.site.site_file import to_centimetres
from ag_comm_sim.site.surface import Site, cells_for

StyleName = Literal["old_town", "high_rise", "suburb", "hills"]

_DISTRICT_M = 450.0  # each district has its own street grid
_AVENUE_M = 16.0  # the width of the roads between districts
_STEEPEST_BUILT = 0.16  # rise over run
_LOWEST_BUILDING_M = 3.0
_LUCK = 509  # plots draw from a table with this many rows and columns


@dataclass(frozen=True)
class Style:
    block_m: tuple[float, float]  # the range of distances from one street to the next
    street_m: tuple[float, float]  # the range of their widths
    plot_m: float
    garden_m: float  # between a house and the edge of its plot
    depth_m: float  # from the street to the courtyard
    built_share: float  # of the plots
    height_m: float  # the median
    height_spread: float  # the deviation of its logarithm
    wooded_share: float  # of the ground that is neither built on nor a street
    hills_m: float = 0.0


STYLES: dict[str, Style] = {
    "old_town": Style((45, 110), (7, 16), 17, 0, 18, 0.95, 18, 0.22, 0.15),
    "high_rise": Style((80, 130), (18, 30), 42, 2, 60, 0.85, 38, 0.65, 0.10),
    "suburb": Style((60, 140), (10, 14), 22, 5, 22, 0.85, 7, 0.22, 0.25),
    "hills": Style((50, 110), (8, 14), 19, 2, 19, 0.90, 11, 0.35, 0.35, hills_m=110),
}


def make_town(style: str, seed: int, size_m: float) -> Site:
    look = STYLES[style]
    generator = np.random.default_rng([seed, list(STYLES).index(style)])
    cells = cells_for(size_m)
    centres = Grid(np.empty((cells, 0)), size_m / cells).centres_m.astype(np.float32)
    x, y = np.meshgrid(centres, centres)

    ground = _valley(generator, x, y, look.hills_m) if look.hills_m else np.zeros_like(x)
    slope = np.hypot(*np.gradient(ground, size_m / cells))
    buildable = Grid((slope < _STEEPEST_BUILT) & (ground <= look.hills_m / 3), size_m / cells)
    buildings = np.zeros_like(x)
    paved = np.ones(x.shape, dtype=bool)
    district, to_avenue_m = _districts(generator, x, y, size_m)
    for inside in _groups(np.where(to_avenue_m > _AVENUE_M / 2, district, -1)):
        places = np.stack([x.flat[inside], y.flat[inside]])
        buildings.flat[inside], paved.flat[inside] = _blocks(generator, places, look, buildable)

    groves = _rolling(generator, x, y, 25) + _rolling(generator, x, y, 250)
    wooded = groves > np.quantile(groves, 1 - look.wooded_share)
    clear = (buildings > 0) | (paved & buildable.values)
    trees = np.where(wooded & ~clear, 10 + 2 * _rolling(generator, x, y, 15).clip(-2, 3), 0)
    ground -= ground[cells // 2, cells // 2]
    return Site(size_m, to_centimetres(ground), to_centimetres(buildings), to_centimetres(trees))


def _rolling(
    generator: np.random.Generator, x: np.ndarray, y: np.ndarray, wavelength_m: float
) -> np.ndarray:
    """A smooth random surface with a deviation of one: a sum of plane waves."""
    waves = 24
    east, north = generator.normal(0, np.pi / wavelength_m, (2, waves, 1))
    along_x = east * x[0] + generator.uniform(0, 2 * np.pi, (waves, 1))
    along_y = north * y[:, 0]
    # The cosine of a sum splits into products, so no wave is worked out for every cell.
    total = np.cos(along_y).T @ np.cos(along_x) - np.sin(along_y).T @ np.sin(along_x)
    surface: np.ndarray = (total * np.sqrt(2 / waves)).astype(np.float32)
    return surface


def _valley(
    generator: np.random.Generator, x: np.ndarray, y: np.ndarray, hills_m: float
) -> np.ndarray:
    """A winding floor through the centre, with uneven hills on both sides."""
    heading, phase = (float(each) for each in generator.uniform(0, 2 * np.pi, 2))
    cos = np.cos([heading], dtype=np.float32)
    sin = np.sin([heading], dtype=np.float32)
    along = x * cos + y * sin
    across = y * cos - x * sin
    bend = np.sin(along / 300 + phase) - float(np.sin(phase))
    rise = ((np.abs(across - 90 * bend) - 170) / 520).clip(0, 1)
    hills = 1 + 0.22 * _rolling(generator, x, y, 600) + 0.04 * _rolling(generator, x, y, 200)
    ground: np.ndarray = hills_m * rise * rise * (3 - 2 * rise) * hills.clip(min=0.2)
    return ground


def _districts(
    generator: np.random.Generator, x: np.ndarray, y: np.ndarray, size_m: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's district, and how far it is from the next one."""
    from scipy.spatial import KDTree

    count = max(2, round((size_m / _DISTRICT_M) ** 2))
    middles = generator.uniform(-size_m / 2, size_m / 2, (count, 2))
    distance, nearest = KDTree(middles).query(np.stack([x, y], axis=-1), k=2)
    apart = np.linalg.norm(middles[:, None] - middles, axis=-1)[nearest[..., 0], nearest[..., 1]]
    return nearest[..., 0], (distance[..., 1] ** 2 - distance[..., 0] ** 2) / (2 * apart)


def _groups(labels: np.ndarray) -> list[np.ndarray]:
    """The flat indices of the cells with each label, leaving out the label -1."""
    order = np.argsort(labels, axis=None, kind="stable")
    values, firsts = np.unique(labels.flat[order], return_index=True)
    return [
        cells
        for value, cells in zip(values, np.split(order, firsts[1:]), strict=True)
        if value >= 0
    ]


def _blocks(
    generator: np.random.Generator, places: np.ndarray, look: Style, buildable: Grid
) -> tuple[np.ndarray, np.ndarray]:
    """The building's height at each of one district's places [2, N], and whether it is a street."""
    angle = generator.uniform(0, np.pi / 2)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    along, across = (_Plots(generator, axis, look) for axis in turn @ places)
    luck = generator.random((2, _LUCK, _LUCK))
    plot = (along.number % _LUCK, across.number % _LUCK)
    block = (along.block % _LUCK, across.block % _LUCK)
    from_street_m = np.minimum(along.from_street_m, across.from_street_m)
    built = (
        (from_street_m > 0)
        & (from_street_m < look.depth_m)
        & (np.minimum(along.from_fence_m, across.from_fence_m) >= look.garden_m)
        & (luck[0][plot] < look.built_share)
        & (luck[1][block] > 0.07)  # the others are squares and parks
        & buildable.at(turn.T @ np.stack([along.middle_m, across.middle_m]))
    )
    heights = look.height_m * generator.lognormal(0, look.height_spread, (_LUCK, _LUCK))
    heights = heights.clip(_LOWEST_BUILDING_M, 6 * look.height_m) * generator.uniform(0.8, 1.2)
    return np.where(built, heights[plot], 0), from_street_m <= 0


class _Plots:
    """Where places [N] lie among the streets and plots of one direction."""

    def __init__(self, generator: np.random.Generator, metres: np.ndarray, look: Style) -> None:
        count = int(np.ptp(metres) / look.block_m[0]) + 3
        steps = generator.uniform(*look.block_m, count)
        streets = metres.min() - steps[0] * generator.random() + steps.cumsum() - steps[0]
        half_widths = generator.uniform(*look.street_m, count) / 2
        self.block = np.searchsorted(streets, metres, side="right") - 1
        start = (streets + half_widths)[self.block]
        length = (streets - half_widths)[self.block + 1] - start
        inside = metres - start
        plot_m = length / np.rint(length / look.plot_m).clip(min=1)
        index = np.floor(inside / plot_m)
        self.number = 16 * self.block + index.astype(int)
        self.from_street_m = np.minimum(inside, length - inside)
        self.middle_m = start + (index + 0.5) * plot_m
        self.from_fence_m = plot_m / 2 - np.abs(metres - self.middle_m)
