"""Telling a raster of heights above the ground from one of altitudes above the sea."""

from typing import Literal

import numpy as np
from scipy.ndimage import label

from ag_comm_sim.site.importing.heights import TALLEST_M
from ag_comm_sim.site.importing.sources import Source
from ag_comm_sim.site.surface import HANDSET_M
from ag_comm_sim.support.errors import InputError

Roofs = Literal["heights", "altitudes"]

_DRY_LAND_M = 3.0  # nearer to sea level, heights and altitudes are much the same
_SURVEY_ERROR_M = 2.0
_A_TOWN = 10  # buildings; fewer could all be towers
_NO_LOW_ROOFS_M = 60.0


def above_ground(
    values_m: np.ndarray,
    covered: np.ndarray,
    ground_m: np.ndarray | None,
    source: Source,
    roofs: Roofs | None,
    notes: list[str],
) -> np.ndarray:
    """The heights that a raster's `values_m` stand for. `ground_m` is the ground's altitude."""
    name = source.paths[0]
    values_m = np.nan_to_num(values_m)
    if roofs is None and ground_m is not None and _is_surface(values_m[covered], ground_m[covered]):
        roofs = "altitudes"
        notes.append(f"{name}: holds the altitudes of a surface, so the ground was taken off them")
    if roofs == "altitudes":
        if ground_m is None:
            raise InputError(f"{name}: altitudes need the ground beneath them; add --ground")
        values_m = np.where(values_m != 0, values_m - ground_m, 0)
    elif roofs is None and source.kind == "building" and _may_be_roofs(values_m, covered, ground_m):
        raise InputError(
            f"{name}: its values, mostly near {np.median(values_m[values_m > 0]):,.0f} m, look like "
            "altitudes above the sea; if they are, give --ground and --roofs altitudes, "
            "and if they are heights above the ground, --roofs heights"
        )
    # A survey may class a crane or a pylon as a tree, so a few may be as high as any building.
    tallest = values_m.max()
    mostly_too_tall = (values_m > TALLEST_M[source.kind]).sum() > 0.05 * (values_m > 0).sum()
    if tallest > TALLEST_M["building"] or mostly_too_tall:
        raise InputError(
            f"{name}: holds a {source.kind} {tallest:,.0f} m high; give heights above the ground, "
            f"declare its no-data value, or set --{source.kind}-unit"
        )
    # Kerbs, cars and a survey's noise would put everyone indoors.
    return np.where(values_m >= HANDSET_M, values_m, 0)


def _is_surface(values_m: np.ndarray, ground_m: np.ndarray) -> bool:
    """A surface model covers the land, never lies under it, and follows it wherever nothing stands."""
    on_land = np.abs(ground_m) > _DRY_LAND_M
    if on_land.sum() < 0.05 * len(on_land):
        return False
    known = on_land & (values_m != 0)
    if known.sum() < 0.7 * on_land.sum():
        return False
    above = values_m[known] - ground_m[known]
    return bool(
        np.mean(above > -_SURVEY_ERROR_M) > 0.9 and np.mean(np.abs(above) < _SURVEY_ERROR_M) > 0.1
    )


def _may_be_roofs(values_m: np.ndarray, covered: np.ndarray, ground_m: np.ndarray | None) -> bool:
    built = values_m >= HANDSET_M
    if built.sum() > 0.9 * covered.sum():  # no town is without streets
        return True
    if label(built)[1] < _A_TOWN:
        return False
    if np.percentile(values_m[built], 2) > _NO_LOW_ROOFS_M:
        return True
    if ground_m is None or np.percentile(ground_m[built], 90) < 20:
        return False
    return bool(np.mean(values_m[built] > ground_m[built]) > 0.98)
