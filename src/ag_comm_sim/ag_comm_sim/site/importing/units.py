"""Heights as map files write them: in metres or feet, as numbers or as text."""

import re
from pathlib import Path

from rasterio.crs import CRS

from ag_comm_sim.site.importing.sources import Source
from ag_comm_sim.support.errors import InputError

FOOT_M = 0.3048
_UNITS_M = {
    r"m|met(er|re)s?|metros?": 1.0,
    r"cm|centimet(er|re)s?": 0.01,
    r"dm|decimet(er|re)s?": 0.1,
    r"(us[ _-]?(survey[ _])?)?(ft|foot|feet)(_?us)?|'": FOOT_M,
}
_AS_TYPED = str.maketrans("′’″”–", "''\"\"-")  # noqa: RUF001
_NUMBER = r"(\d+(?:[.,]\d+)?|\.\d+)"
_FEET_AND_INCHES = re.compile(rf"{_NUMBER}\s*(?:'|ft)\s*{_NUMBER}\s*(?:\"|''|in)?")
_LENGTH = re.compile(rf"(?:~|ca\.?|c\.|approx\.?)?\s*{_NUMBER}\s*(\D*?)\.?")
_THOUSANDS = re.compile(r"(?<=^\d),(?=\d{3}\s*(?:ft|feet|'))")
_SEVERAL = re.compile(r";|(?<=[\dm])\s*-\s*(?=\d)")


def metres_in(unit: str | None) -> float | None:
    name = (unit or "").strip().lower()
    return next((size for names, size in _UNITS_M.items() if re.fullmatch(names, name)), None)


def height_unit_m(source: Source, path: Path, crs: CRS, own_unit: str | None = None) -> float:
    """The unit of a file's heights, by the user's word, the file's, or its projection's."""
    option = f"--{source.kind}-unit"
    if source.unit:
        if not (size := metres_in(source.unit)):
            raise InputError(f"{option} {source.unit}: choose from m, ft, dm, cm")
        return size
    vertical = re.search(r'VERT_CS\[.*?UNIT\["[^"]*",([\d.]+)', crs.to_wkt())
    if size := metres_in(own_unit) or (float(vertical[1]) if vertical else None):
        return size
    if crs.is_projected and crs.linear_units_factor[1] != 1:
        raise InputError(
            f"{path}: its map is in feet, and it does not say what its heights are in; "
            f"add {option} ft or {option} m"
        )
    return 1.0


def read_height_m(text: str, unit_m: float = 1.0) -> float | None:
    """`12.13 m`, `12,5`, `40 ft` or `12'6"`. Of `9;12` or `9-12` it is the higher. Zero is no height."""
    heights = [
        _length_m(part.strip(), unit_m)
        for part in _SEVERAL.split(text.lower().translate(_AS_TYPED))
    ]
    return max(filter(None, heights), default=None)


def _length_m(text: str, unit_m: float) -> float | None:
    text = _THOUSANDS.sub("", text).replace(",", ".")
    if found := _FEET_AND_INCHES.fullmatch(text):
        return (float(found[1]) + float(found[2]) / 12) * FOOT_M
    if (found := _LENGTH.fullmatch(text)) and (size := metres_in(found[2]) if found[2] else unit_m):
        return float(found[1]) * size
    return None
