"""Which shapes are buildings or trees, and how high each one is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ag_comm_sim.site.importing.shapes import Tags
from ag_comm_sim.site.importing.units import read_height_m

LEVEL_M = 3.0
TALLEST_M = {"building": 1_000.0, "tree": 120.0}

_USUAL_M = {"building": 9.0, "tree": 15.0}
_ENOUGH_FOR_A_MEDIAN = 10
_HUT_M = 3.0
_MAST_M = 40.0
_HUTS = frozenset(("shed", "garage", "garages", "carport", "hut", "kiosk", "roof", "greenhouse"))
_MASTS: dict[str, tuple[str, ...]] = {
    "man_made": ("mast", "tower", "communications_tower", "chimney", "water_tower", "crane"),
    "power": ("tower",),
}
_WOODS: dict[str, tuple[str, ...]] = {
    "natural": ("wood", "tree", "tree_row"),
    "landuse": ("forest",),
}
# What a column may be called, by its letters alone. The earlier patterns come first.
_HEIGHT_COLUMNS = (
    "(building|bldg|roof|tree|canopy|measured|max)?(height|hgt)(roof|max)?(m|ft|feet)?",
    "(est|render)height|h|hoehe|höhe|altura|hauteur|altezza|hoogte",
)
# A shapefile cuts `building:levels` to ten letters.
_LEVEL_COLUMNS = ("(building|num)?(levels|floors|storeys|stories)", "buildingl")

Basis = Literal["read", "from_levels", "guessed"]


@dataclass(frozen=True)
class Height:
    metres: float
    basis: Basis


def is_wanted(tags: Tags, kind: str) -> bool:
    """For OpenStreetMap's tags, where buildings and woods are among much else."""
    if kind == "tree":
        return _is_one_of(tags, _WOODS)
    if tags.get("location") == "underground":
        return False
    is_building = tags.get("building", "no") not in ("no", "entrance")
    return is_building or is_part(tags) or _is_one_of(tags, _MASTS)


def is_part(tags: Tags) -> bool:
    return tags.get("building:part", "no") != "no" and tags.get("building", "no") == "no"


def height_columns(columns: Sequence[str]) -> list[str]:
    return _matching(columns, _HEIGHT_COLUMNS)


def level_columns(columns: Sequence[str]) -> list[str]:
    return _matching(columns, _LEVEL_COLUMNS)


def stated_height(
    tags: Tags, units_m: dict[str, float], levels: Sequence[str], kind: str
) -> Height | None:
    """`units_m` has the unit of each column of heights. What cannot be a height counts as missing."""
    for column, unit_m in units_m.items():
        metres = read_height_m(tags.get(column, ""), unit_m)
        if metres and metres <= TALLEST_M[kind]:
            return Height(metres, "read")
    for column in levels:
        if count := read_height_m(tags.get(column, "")):
            metres = LEVEL_M * (count + (read_height_m(tags.get("roof:levels", "")) or 0))
            if metres <= TALLEST_M[kind]:
                return Height(metres, "from_levels")
    return None


def usual_height_m(known: Sequence[Height], kind: str) -> float:
    if len(known) < _ENOUGH_FOR_A_MEDIAN:
        return _USUAL_M[kind]
    return round(float(np.median([each.metres for each in known])), 1)


def guessed_height(tags: Tags, usual_m: float) -> Height:
    if _is_one_of(tags, _MASTS):
        return Height(max(_MAST_M, usual_m), "guessed")
    return Height(_HUT_M if tags.get("building") in _HUTS else usual_m, "guessed")


def _is_one_of(tags: Tags, kinds: dict[str, tuple[str, ...]]) -> bool:
    return any(tags.get(key) in values for key, values in kinds.items())


def _matching(columns: Sequence[str], patterns: Sequence[str]) -> list[str]:
    return [
        column
        for pattern in patterns
        for column in sorted(columns, key=len)
        if re.fullmatch(pattern, re.sub(r"[\W_]", "", column))
    ]
