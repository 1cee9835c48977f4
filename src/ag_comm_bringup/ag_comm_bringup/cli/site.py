"""ag-comm site"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from ag_comm_bringup.cli import options

_Unit = Annotated[
    str | None, Option(metavar="m|ft", help="The unit of its heights.  [default: the file's]")
]
_Layer = Annotated[
    str | None, Option(metavar="NAME", help="The layer to read, of a file that has several.")
]


def site(
    size: Annotated[float, Option(metavar="METRES", help="The side of the square field.")],
    out: Annotated[Path, Option(metavar="F.site", help="A picture, F.png, is drawn beside it.")],
    centre: Annotated[
        str | None,
        Option("--centre", "--center", metavar="LAT,LON", help="[default: the files' middle]"),
    ] = None,
    ground: Annotated[
        list[Path] | None,
        Option(metavar="F", help="Altitudes: a GeoTIFF or an SRTM tile. Repeatable."),
    ] = None,
    buildings: Annotated[
        list[Path] | None,
        Option(
            metavar="F",
            help="A raster of heights, or footprints: OpenStreetMap, GeoJSON, GeoPackage or a shapefile. Repeatable.",
        ),
    ] = None,
    trees: Annotated[
        list[Path] | None, Option(metavar="F", help="The same, for trees. Repeatable.")
    ] = None,
    crs: Annotated[
        str | None, Option(metavar="EPSG:N", help="The projection of files that name none.")
    ] = None,
    ground_unit: _Unit = None,
    building_unit: _Unit = None,
    tree_unit: _Unit = None,
    building_layer: _Layer = None,
    tree_layer: _Layer = None,
    height_column: Annotated[
        str | None, Option(metavar="NAME", help="The attribute with the buildings' heights.")
    ] = None,
    guess_height: Annotated[
        float | None,
        Option(metavar="METRES", help="For buildings without one.  [default: the others' median]"),
    ] = None,
    roofs: Annotated[
        Literal["heights", "altitudes"] | None,
        Option(help="Whether a raster of buildings is above the ground or above the sea."),
    ] = None,
    extend_ground: Annotated[
        bool, Option("--extend-ground", help="Guess the ground where no file reaches.")
    ] = False,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Make a site from map files of the ground, buildings and trees."""
    import ag_comm
    from ag_comm_bringup.cli import console

    made = ag_comm.site(
        size_m=size,
        out=out,
        centre=centre,
        ground=ground or (),
        buildings=buildings or (),
        trees=trees or (),
        crs=crs,
        ground_unit=ground_unit,
        building_unit=building_unit,
        tree_unit=tree_unit,
        building_layer=building_layer,
        tree_layer=tree_layer,
        height_column=height_column,
        guess_height_m=guess_height,
        roofs=roofs,
        extend_ground=extend_ground,
        force=force,
        progress=console.TERMINAL,
    )
    print(json.dumps(made.result, indent=2) if as_json else _summary(made.result))


def _summary(result: Mapping[str, Any]) -> str:
    origin, ground = result["origin"], result["ground"]
    lines = [
        f"Field:     {result['size_m']:,g} m around {origin['latitude_deg']}, {origin['longitude_deg']}, "
        f"in cells of {result['cell_m']:.3g} m",
        f"Ground:    {ground['lowest_m']:z,.0f} to {ground['highest_m']:z,.0f} m above the sea; "
        f"{origin['altitude_m']:z,.1f} m at the centre",
    ]
    for name in ("buildings", "trees"):
        layer = result[name]
        cover = f"on {layer['share']:.1%} of the field, up to {layer['tallest_m']:.0f} m high"
        lines.append(f"{name.capitalize() + ':':<10} {cover if layer['share'] else 'none'}")
        if layer["read"] or layer["from_levels"] or layer["guessed"]:
            guess = f" (usually {layer['guess_m']:g} m)" if layer["guessed"] else ""
            lines.append(
                f"{'':<10} heights: {layer['read']:,} read, {layer['from_levels']:,} worked out from levels, "
                f"{layer['guessed']:,} guessed{guess}"
            )
    return "\n".join(lines)
