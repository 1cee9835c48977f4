"""Turning the footprints of buildings or trees into heights on the field's cells."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from rasterio import Affine
from rasterio.features import rasterize

from ag_comm_sim.site.importing import heights
from ag_comm_sim.site.importing.field import Field
from ag_comm_sim.site.importing.heights import Height
from ag_comm_sim.site.importing.shapes import ShapeFile, Tags
from ag_comm_sim.site.importing.sources import Source
from ag_comm_sim.site.importing.units import height_unit_m
from ag_comm_sim.support.errors import InputError, suggest

_RADIUS_M = {"building": 1.5, "tree": 3.0}  # of what is mapped as a point or a line


@dataclass(frozen=True)
class Footprint:
    shape: shapely.Geometry  # an area, in the field's metres
    tags: Tags
    height: Height | None


@dataclass(frozen=True)
class HeightCounts:
    """How the footprints on the field came by their heights."""

    read: int = 0
    from_levels: int = 0
    guessed: int = 0
    guess_m: float | None = None


def read_footprints(
    file: ShapeFile, source: Source, field: Field, notes: list[str]
) -> list[Footprint]:
    shapes = file.read(field)
    names = sorted({name for tags in shapes.tags for name in tags})
    columns = heights.height_columns(names)
    if source.height_column and not file.is_osm and shapes.tags:
        columns = [source.height_column.lower()]
        if columns[0] not in (*names, *shapes.columns):
            raise InputError(
                f"{file.path}: has no column '{columns[0]}'; {suggest(columns[0], shapes.columns)}"
            )
    units_m = {
        column: 1.0 if file.is_osm else height_unit_m(source, file.path, file.crs, _unit_in(column))
        for column in columns
    }
    levels = heights.level_columns(names)
    if names and not (columns or levels or file.is_osm):
        notes.append(
            f"{file.path}: no column looks like a height; if one of {', '.join(names)} is, "
            "name it with --height-column"
        )
    # An export from OpenStreetMap keeps its tags, and may hold parks and car parks too.
    keys = {*names, *shapes.columns}
    by_tags = file.is_osm or ("building" in keys and bool(keys & {"landuse", "leisure"}))
    wanted = [
        row
        for row, tags in enumerate(shapes.tags)
        if not by_tags or heights.is_wanted(tags, source.kind)
    ]
    areas = _as_areas(shapes.geometries[wanted], _RADIUS_M[source.kind])
    if lost := int((shapely.is_missing(areas) | shapely.is_empty(areas)).sum()):
        notes.append(f"{file.path}: left out {lost:,} of its shapes, which have no usable outline")
    on_field = shapely.intersects(areas, shapely.box(*[-field.edge_m] * 2, *[field.edge_m] * 2))
    return [
        Footprint(
            area,
            shapes.tags[row],
            heights.stated_height(shapes.tags[row], units_m, levels, source.kind),
        )
        for row, area, is_on_field in zip(wanted, areas, on_field, strict=True)
        if is_on_field
    ]


def draw_footprints(
    footprints: Sequence[Footprint], source: Source, field: Field
) -> tuple[np.ndarray, HeightCounts]:
    """Where shapes overlap the highest counts, except that a building's parts replace its outline."""
    replaced, redundant = _outlines_and_parts(footprints)
    known = [each.height for each in footprints if each.height and not heights.is_part(each.tags)]
    usual_m = source.guess_m or heights.usual_height_m(known, source.kind)
    found = {
        index: each.height or heights.guessed_height(each.tags, usual_m)
        for index, each in enumerate(footprints)
        if index not in redundant
    }

    def drawn(indices: set[int]) -> np.ndarray:
        return _rasterised([(footprints[at].shape, found[at].metres) for at in indices], field)

    on_top = drawn(found.keys() - replaced)
    bases = Counter(height.basis for height in found.values())
    counts = HeightCounts(
        bases["read"], bases["from_levels"], bases["guessed"], usual_m if bases["guessed"] else None
    )
    return np.where(on_top > 0, on_top, drawn(replaced)), counts


def _unit_in(column: str) -> str | None:
    found = re.search(r"(?:[\W_]|height)(m|ft|feet)\W*$", column)
    return found[1] if found else None


def _as_areas(geometries: np.ndarray, radius_m: float) -> np.ndarray:
    """Rings that cross themselves are mended, outlines are filled, and points and lines get a width."""
    areas = shapely.make_valid(geometries, method="structure")
    is_line = shapely.get_type_id(areas) == shapely.GeometryType.LINESTRING
    for index in np.flatnonzero(
        is_line & shapely.is_closed(areas) & (shapely.get_num_points(areas) > 3)
    ):
        areas[index] = shapely.make_valid(shapely.Polygon(areas[index]), method="structure")
    flat = shapely.area(areas) == 0
    areas[flat] = shapely.buffer(areas[flat], radius_m, quad_segs=2)
    return areas


def _outlines_and_parts(footprints: Sequence[Footprint]) -> tuple[set[int], set[int]]:
    """The outlines that their parts describe better, and the parts that add nothing to an outline.

    An outline has the height of its highest point, so a tower would otherwise raise its whole podium.
    """
    parts = [index for index, each in enumerate(footprints) if heights.is_part(each.tags)]
    replaced: set[int] = set()
    redundant: set[int] = set()
    if not parts:
        return replaced, redundant
    tree = shapely.STRtree([each.shape for each in footprints])
    within = shapely.point_on_surface(tree.geometries[parts])
    for number, index in tree.query(within, predicate="within").T:
        part = footprints[parts[number]]
        outline = footprints[index]
        if "building" not in outline.tags or heights.is_part(outline.tags):
            continue
        if part.height is None:
            redundant.add(parts[number])
        elif outline.height is None or part.height.metres >= outline.height.metres:
            replaced.add(int(index))
    return replaced, redundant


def _rasterised(shapes: list[tuple[shapely.Geometry, float]], field: Field) -> np.ndarray:
    """A shape takes the cells whose centres it holds. One too thin for that takes all that it touches."""
    drawn = np.zeros((field.cells, field.cells), np.float32)
    to_metres = Affine(field.cell_m, 0, -field.edge_m, 0, field.cell_m, -field.edge_m)
    shapes = sorted(shapes, key=lambda each: each[1])
    cores = shapely.buffer([shape for shape, _ in shapes], -field.cell_m / np.sqrt(2), quad_segs=1)
    thin = [each for each, core in zip(shapes, cores, strict=True) if core.is_empty]
    for chosen, all_touched in ((shapes, False), (thin, True)):
        if chosen:
            layer = rasterize(
                chosen, drawn.shape, transform=to_metres, all_touched=all_touched, dtype="float32"
            )
            np.maximum(drawn, layer, out=drawn)
    return drawn
