"""`ag_comm.site`"""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from ag_comm.arguments import Place, as_path, writable
from ag_comm.progress import SILENT, Progress
from ag_comm_sim.settings import validate
from ag_comm_sim.site.geodesy import Degrees
from ag_comm_sim.site.site_file import save_site
from ag_comm_sim.site.surface import MAX_SIZE_M, Site
from ag_comm_sim.support.errors import InputError, note

_LEAST_SIZE_M = 10.0
_ANGLE = r"([+-]?\d+(?:\.\d*)?)\s*°?\s*"
_CENTRE = re.compile(rf"\(?{_ANGLE}([NS]?)\s*[,;\s]\s*{_ANGLE}([EW]?)\)?")


@dataclass(frozen=True)
class MadeSite:
    site: Site
    path: Path
    picture: Path
    result: dict[str, object]  # what `ag-comm site --json` prints


def site(
    *,
    size_m: float,
    out: Place,
    centre: str | tuple[float, float] | None = None,
    ground: Place | Sequence[Place] = (),
    buildings: Place | Sequence[Place] = (),
    trees: Place | Sequence[Place] = (),
    crs: str | None = None,
    ground_unit: str | None = None,
    building_unit: str | None = None,
    tree_unit: str | None = None,
    building_layer: str | None = None,
    tree_layer: str | None = None,
    height_column: str | None = None,
    guess_height_m: float | None = None,
    roofs: Literal["heights", "altitudes"] | None = None,
    extend_ground: bool = False,
    force: bool = False,
    progress: Progress = SILENT,
) -> MadeSite:
    """Make a site file, and a picture beside it, from map files. `centre` is a latitude and a longitude."""
    from ag_comm_bringup.results.charts import save_png
    from ag_comm_bringup.results.site_picture import site_picture
    from ag_comm_sim.site.importing.assembly import import_site
    from ag_comm_sim.site.importing.sources import Source

    if not _LEAST_SIZE_M <= size_m <= MAX_SIZE_M:
        raise InputError(
            f"--size {size_m:g}: give the field's side in metres, from {_LEAST_SIZE_M:g} to {MAX_SIZE_M:,.0f}"
        )
    if guess_height_m is not None and not 0 < guess_height_m <= 1_000:
        raise InputError(f"--guess-height {guess_height_m:g}: give metres, above 0 and up to 1,000")
    if not (ground or buildings or trees):
        raise InputError("a site needs at least one of --ground, --buildings and --trees")
    path = as_path(out)
    picture = path.parent / f"{path.name.removesuffix('.site')}.png"
    for each in (path, picture):
        writable(each, force)
    sources = (
        Source("ground", _paths(ground), crs, ground_unit),
        Source(
            "building",
            _paths(buildings),
            crs,
            building_unit,
            building_layer,
            height_column,
            guess_height_m,
        ),
        Source("tree", _paths(trees), crs, tree_unit, tree_layer),
    )
    if path.exists() and any(path.samefile(each) for source in sources for each in source.paths):
        raise InputError(f"{path} is one of the files to read; choose another name for --out")

    imported = import_site(_degrees(centre), size_m, *sources, roofs, extend_ground)
    made = imported.site
    for text in imported.notes:
        note(text)
    save_site(path, made)
    progress.say(f"Site:    {path}")
    save_png(site_picture(made, path.name), picture)
    progress.say(f"Picture: {picture}")

    assert made.origin
    result = {
        "site": str(path),
        "picture": str(picture),
        "origin": made.origin.model_dump(),
        "size_m": made.size_m,
        "cell_m": made.cell_m,
        "ground": {
            "lowest_m": round(float(made.ground_m.min()) + made.origin.altitude_m, 2),
            "highest_m": round(float(made.ground_m.max()) + made.origin.altitude_m, 2),
        },
        **{
            name: {"share": float((layer > 0).mean()), "tallest_m": round(float(layer.max()), 2)}
            | asdict(counts)
            for name, layer, counts in (
                ("buildings", made.buildings_m, imported.buildings),
                ("trees", made.trees_m, imported.trees),
            )
        },
        "notes": imported.notes,
    }
    return MadeSite(made, path, picture, result)


def _paths(files: Place | Sequence[Place]) -> tuple[Path, ...]:
    listed = [files] if isinstance(files, str | Path) else files
    return tuple(dict.fromkeys(map(as_path, listed)))


def _degrees(centre: str | tuple[float, float] | None) -> Degrees | None:
    """Text may be as maps show it: `-33.86, 151.21` or `33.86° S, 151.21° E`."""
    if centre is None:
        return None
    if isinstance(centre, str):
        if not (found := _CENTRE.fullmatch(centre.strip().upper().replace("−", "-"))):
            raise InputError(f"--centre {centre}: write LAT,LON in degrees, as in 43.3123,-2.9864")
        centre = (
            -abs(float(found[1])) if found[2] == "S" else float(found[1]),
            -abs(float(found[3])) if found[4] == "W" else float(found[3]),
        )
    latitude, longitude = centre
    if abs(latitude) > 90:
        raise InputError(f"--centre: the latitude comes first, as in {longitude},{latitude}")
    return validate(Degrees, {"latitude_deg": latitude, "longitude_deg": longitude}, "--centre")
