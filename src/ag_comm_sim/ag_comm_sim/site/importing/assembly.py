"""Putting a site together from the files of its three layers."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely

from ag_comm_sim.site.geodesy import Degrees, Origin
from ag_comm_sim.site.importing.altitudes import Roofs, above_ground
from ag_comm_sim.site.importing.field import Extent, Field, middle_of, where_it_lies
from ag_comm_sim.site.importing.footprints import HeightCounts, draw_footprints, read_footprints
from ag_comm_sim.site.importing.rasters import open_raster
from ag_comm_sim.site.importing.shapes import ShapeFile
from ag_comm_sim.site.importing.sources import Source, holds_footprints, offline_gdal
from ag_comm_sim.site.importing.voids import filled
from ag_comm_sim.site.site_file import to_centimetres
from ag_comm_sim.site.surface import Site, cells_for
from ag_comm_sim.support.errors import InputError

_LEAST_GROUND = 0.95  # the share of the field that the ground's files must reach
_LEAST_SPREAD = 0.7  # of the field; footprints do not say how far their survey reached
_WORTH_A_NOTE = 0.001


@dataclass(frozen=True)
class Imported:
    site: Site
    buildings: HeightCounts
    trees: HeightCounts
    notes: list[str]  # what was missing or assumed


def import_site(
    centre: Degrees | None,
    size_m: float,
    ground: Source,
    buildings: Source,
    trees: Source,
    roofs: Roofs | None = None,
    extend_ground: bool = False,
) -> Imported:
    """Without a `centre`, it is the middle of the buildings' files, or else the trees' or the ground's."""
    notes: list[str] = []
    with offline_gdal():
        centre = centre or _middle(next(each for each in (buildings, trees, ground) if each.paths))
        field = Field(Origin(**centre.model_dump()), size_m, cells_for(size_m))
        altitudes_m = None
        if ground.paths:
            # The field's plane lies at the centre's altitude, which stretches it by 16 cm a km for each km up.
            field = _at_altitude(field, _altitude_at_centre(ground, field))
            altitudes_m = _ground(ground, field, extend_ground, notes)
            middle = slice(field.cells // 2 - 1, field.cells // 2 + 1)
            field = _at_altitude(field, float(altitudes_m[middle, middle].mean()))
        else:
            notes.append("without --ground, the ground is flat and at sea level")
        buildings_m, building_counts = _standing(buildings, field, altitudes_m, roofs, notes)
        trees_m, tree_counts = _standing(trees, field, altitudes_m, None, notes)
    ground_m = (
        np.zeros_like(trees_m) if altitudes_m is None else altitudes_m - field.origin.altitude_m
    )
    names = dict.fromkeys(path.name for each in (ground, buildings, trees) for path in each.paths)
    site = Site(
        size_m,
        to_centimetres(ground_m),
        to_centimetres(buildings_m),
        to_centimetres(trees_m),
        field.origin,
        tuple(name.encode(errors="replace").decode() for name in names),
    )
    return Imported(site, building_counts, tree_counts, notes)


def _middle(source: Source) -> Degrees:
    latitude, longitude = middle_of([_extent(path, source) for path in source.paths])
    if abs(latitude) > 85:
        raise InputError(
            f"{source.paths[0]}: lies at latitude {latitude:g}; a site must be within 85"
        )
    return Degrees(latitude_deg=latitude, longitude_deg=longitude)


def _extent(path: Path, source: Source) -> Extent:
    if holds_footprints(path) and source.kind != "ground":
        return ShapeFile(path, source).extent()
    with open_raster(path, source) as raster:
        return raster.extent()


def _at_altitude(field: Field, altitude_m: float) -> Field:
    return replace(
        field, origin=field.origin.model_copy(update={"altitude_m": round(altitude_m, 2)})
    )


def _altitude_at_centre(source: Source, field: Field) -> float:
    values, _, _ = _rasters(source.paths, source, replace(field, size_m=4, cells=2))
    return float(np.nan_to_num(values).max())


def _rasters(
    paths: tuple[Path, ...], source: Source, field: Field
) -> tuple[np.ndarray, np.ndarray, list[Path]]:
    """The files' values on the cells, which cells they cover, and the files that cover none."""
    values = np.full((field.cells, field.cells), np.nan, np.float32)
    covered = np.zeros(values.shape, bool)
    missed = []
    for path in paths:
        with open_raster(path, source) as raster:
            if not raster.draw(field, values, covered, smooth=source.kind == "ground"):
                missed.append(path)
    return values, covered, missed


def _ground(source: Source, field: Field, extend: bool, notes: list[str]) -> np.ndarray:
    """The ground's altitude in every cell."""
    values, covered, missed = _rasters(source.paths, source, field)
    _judge_misses(missed, source, field, notes)
    if np.isnan(values).all():
        raise InputError(f"{source.paths[0]}: has only no-data cells on the field")
    if (share := covered.mean()) < _LEAST_GROUND and not extend:
        raise InputError(
            f"the ground's files cover only {_coverage(covered, field)}; add the neighbouring tiles, "
            "or, where the rest is sea or does not matter, --extend-ground"
        )
    if share < 1 - _WORTH_A_NOTE:
        notes.append(f"the ground's files cover {_coverage(covered, field)}; the rest was guessed")
    if voids := int(np.isnan(values[covered]).sum()):
        notes.append(
            f"the ground has no data in {voids:,} cells ({voids / values.size:.1%} of the field); "
            "they were filled from their surroundings"
        )
    return filled(values)


def _standing(
    source: Source, field: Field, ground_m: np.ndarray | None, roofs: Roofs | None, notes: list[str]
) -> tuple[np.ndarray, HeightCounts]:
    """The heights of the buildings or of the trees."""
    rasters = tuple(path for path in source.paths if not holds_footprints(path))
    values, covered, missed = _rasters(rasters, source, field)
    footprints = []
    for path in filter(holds_footprints, source.paths):
        file = ShapeFile(path, source)
        found = read_footprints(file, source, field, notes)
        footprints += found
        if not found and not file.extent().holds(
            field.origin.latitude_deg, field.origin.longitude_deg
        ):
            missed.append(path)
    _judge_misses(missed, source, field, notes)
    heights_m, counts = draw_footprints(footprints, source, field)
    if footprints and source.kind == "building" and not covered.any():
        west, south, east, north = shapely.total_bounds([each.shape for each in footprints])
        if (east - west) * (north - south) < _LEAST_SPREAD * field.size_m**2:
            notes.append(
                f"the buildings all lie within {east - west:,.0f} m by {north - south:,.0f} m; "
                "check in the picture that their file covers the whole field"
            )
    if covered.any():
        from_rasters = above_ground(
            values, covered, ground_m, replace(source, paths=rasters), roofs, notes
        )
        heights_m = np.maximum(heights_m, from_rasters)
        if covered.mean() < 1 - _WORTH_A_NOTE:
            notes.append(
                f"the {source.kind}s' rasters cover only {_coverage(covered, field)}; "
                f"any {source.kind}s on the rest are missing"
            )
    if source.paths and not heights_m.any():
        notes.append(f"{source.paths[0]}: has no {source.kind}s on the field")
    return heights_m, counts


def _judge_misses(missed: list[Path], source: Source, field: Field, notes: list[str]) -> None:
    """Some of a set of tiles may lie beside the field, but not all."""
    if missed and len(missed) == len(source.paths):
        told = [where_it_lies(path, _extent(path, source), field) for path in missed[:5]]
        raise InputError("\n".join(told))
    notes += [f"{path}: not used, as it misses the field" for path in missed]


def _coverage(covered: np.ndarray, field: Field) -> str:
    """The share that is covered, with the size of the largest field that would be covered whole."""
    from_middle = np.abs(np.arange(field.cells) + 0.5 - field.cells / 2).astype(np.float32)
    nearest_gap = np.maximum.outer(from_middle, from_middle)[~covered].min()
    fits_m = int((2 * nearest_gap - 1) * field.cell_m)
    share = f"{np.floor(covered.mean() * 1000) / 1000:.1%} of the field"
    return f"{share} (all of it with --size {fits_m})" if fits_m >= 100 else share
