"""Named points and areas in GeoJSON and KML files, read without GDAL."""

import io
import json
import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from ag_comm_sim.settings import Tree

MAX_BYTES = 20_000_000

Corner = tuple[float, float]  # a longitude and a latitude

_NAME_KEYS = ("name", "title", "label", "user", "person", "id")
_RADIUS_KEYS = ("radius_m", "radius")
# WGS 84, and the datums of Europe, North America and Australia, which are within 2 m of it.
_DEGREES = re.compile("CRS84|:(4326|4979|4258|4269|4283|7844)$")
_GEOMETRIES = re.compile("(Multi)?(Point|LineString|Polygon)")


@dataclass(frozen=True)
class Place:
    """A point has one corner. An area has those of its outline, without any holes."""

    name: str
    corners: list[Corner]
    is_area: bool = False
    radius_m: float | None = None  # as map editors store a circle


def holds_places(path: Path, content: bytes) -> bool:
    """Whether it is GeoJSON, KML or KMZ, by its name or else by how it starts."""
    named_so = path.suffix.lower() in (".geojson", ".json", ".kml", ".kmz")
    return named_so or bool(re.search(rb'\A\W*\{\s*"|<kml\b', content[:1000]))


def read_places(content: bytes) -> list[Place]:
    """In the order of the file. A place without a geometry has no corners. It raises ValueError."""
    if len(content) > MAX_BYTES:
        raise ValueError(f"larger than the limit of {MAX_BYTES:,} bytes")
    if not content.strip():
        raise ValueError("the file is empty")
    if content.startswith(b"PK"):
        content = _unzipped(content)
    try:
        if re.match(rb"\W*<", content[:1000]):
            return list(_kml_places(ElementTree.fromstring(content.lstrip())))
        return list(_geojson_places(json.loads(content), {}))
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: not valid GeoJSON ({error.msg})") from None
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"not valid KML ({error})") from None
    except RecursionError:
        raise ValueError("nested too deeply to be a map") from None


def _unzipped(content: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            main = next(name for name in archive.namelist() if name.lower().endswith(".kml"))
            with archive.open(main) as file:
                unpacked = file.read(MAX_BYTES + 1)
    except (zipfile.BadZipFile, zlib.error, StopIteration, RuntimeError, EOFError, OSError):
        raise ValueError("damaged, or not a KMZ file; give GeoJSON or KML") from None
    if len(unpacked) > MAX_BYTES:
        raise ValueError(f"unpacks to more than the limit of {MAX_BYTES:,} bytes")
    return unpacked


def _geojson_places(node: Tree, properties: dict[str, Tree]) -> Iterator[Place]:
    name = next((str(properties[key]) for key in _NAME_KEYS if properties.get(key) is not None), "")
    match node:
        case {"features": list(members)} | {"geometries": list(members)} | list(members):
            _require_degrees(node)
            for member in members:
                yield from _geojson_places(member, properties)
        case dict() if node.get("type") == "Feature":
            own = node.get("properties")
            own = (
                {key.strip().lower(): value for key, value in own.items()}
                if isinstance(own, dict)
                else {}
            )
            yield from _geojson_places(node.get("geometry"), {"id": node.get("id")} | own)
        case None | {"coordinates": []}:
            yield Place(name, [])
        case {"type": str(kind), "coordinates": coordinates} if _GEOMETRIES.fullmatch(kind):
            for part in _parts(coordinates, name) if kind.startswith("Multi") else [coordinates]:
                if kind.endswith("Point"):
                    yield Place(name, [_corner(part, name)], radius_m=_radius_m(properties, name))
                elif kind.endswith("Polygon"):
                    yield _outline(name, _parts(_parts(part, name)[0], name), is_area=True)
                else:
                    yield _outline(name, _parts(part, name), is_area=False)
        case _:
            raise ValueError("not GeoJSON; it should hold features, each with a geometry")


def _require_degrees(collection: Tree) -> None:
    """GeoJSON from before 2016, and from QGIS today, may name another projection."""
    match collection:
        case {"crs": {"properties": {"name": str(crs)}}} if not _DEGREES.search(crs):
            raise ValueError(f"its projection is {crs}; export it in degrees (EPSG:4326)")


def _radius_m(properties: dict[str, Tree], name: str) -> float | None:
    radius = next((properties[key] for key in _RADIUS_KEYS if properties.get(key)), None)
    return None if radius is None else _number(str(radius).removesuffix("m"), name)


def _kml_places(root: ElementTree.Element) -> Iterator[Place]:
    if root.find(".//{*}NetworkLink") is not None:
        raise ValueError(
            "it links to other files, which are not read; export the places themselves"
        )
    for placemark in root.iterfind(".//{*}Placemark"):
        field = "{*}ExtendedData//{*}SimpleData[@name='name']"
        name = placemark.findtext("{*}name") or placemark.findtext(field) or ""
        yield from list(_kml_shapes(placemark, name)) or [Place(name, [])]


def _kml_shapes(parent: ElementTree.Element, name: str) -> Iterator[Place]:
    for element in parent:
        kind = element.tag.rpartition("}")[2]
        if kind in ("Track", "MultiTrack"):
            raise ValueError(f"{quoted(name)} is a track; convert the file to GPX")
        if kind == "MultiGeometry":
            yield from _kml_shapes(element, name)
        elif kind in ("Point", "LineString", "LinearRing", "Polygon"):
            within = "{*}outerBoundaryIs//" if kind == "Polygon" else ""
            text = element.findtext(within + "{*}coordinates") or ""
            tuples = ",".join(part.strip() for part in text.split(",")).split()
            yield _outline(
                name, [each.split(",") for each in tuples], kind in ("LinearRing", "Polygon")
            )


def _outline(name: str, positions: list[Tree], is_area: bool) -> Place:
    """A line that ends where it began is an area too."""
    corners = [_corner(each, name) for each in positions]
    is_closed = len(corners) > 3 and corners[0] == corners[-1]
    return Place(name, corners[:-1] if is_closed else corners, is_area or is_closed)


def _parts(coordinates: Tree, name: str) -> list[Tree]:
    if not (isinstance(coordinates, list) and coordinates):
        raise ValueError(f"the coordinates of {quoted(name)} do not fit its type of geometry")
    return coordinates


def _corner(position: Tree, name: str) -> Corner:
    if len(numbers := _parts(position, name)) < 2:
        raise ValueError(f"{quoted(name)} needs a longitude and a latitude")
    longitude = _number(numbers[0], name)
    latitude = _number(numbers[1], name)
    if abs(longitude) > 360 or abs(latitude) > 90:
        raise ValueError(
            f"{quoted(name)} is at {longitude:g}, {latitude:g}, which is not on the Earth; "
            "write the longitude and then the latitude, in degrees"
        )
    return longitude, latitude


def _number(value: Tree, name: str) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{quoted(name)} has '{str(value)[:40]}' where a number should be")
    return number


def quoted(name: str) -> str:
    return f"'{name[:60]}'" if name else "a place without a name"
