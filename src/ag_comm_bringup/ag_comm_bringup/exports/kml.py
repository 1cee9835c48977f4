"""Overlays, points, lines and zones on the field as a KML file, for Google Earth and GIS programs."""

import html
import math
import re
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np
from PIL import Image

from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.site.grid import Grid
from ag_comm_sim.site.zones import Zone
from ag_comm_sim.support.colours import NO_FLY
from ag_comm_sim.support.files import write_atomically

_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_MOST_PIXELS = 4_096  # along a side; viewers shrink anything larger
_PIXEL_M = 1.25  # a cell's edge moves by up to half of this
_KNOTS = 64  # along a side; places between them are interpolated, to within a centimetre


class Kml:
    """Places are given in the field's metres. Images are files beside the KML file."""

    def __init__(self, name: str, origin: Origin) -> None:
        self._origin = origin
        self._root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
        # GDAL opens an overlay as a raster only if it lies in the document's one folder.
        self._top = _add(_add(self._root, "Document", name=name), "Folder", name=name)
        self._folders: dict[str, Element] = {}

    def add_overlay(self, name: str, colours: Grid, image: Path) -> None:
        """Drape RGBA bytes over the ground. It writes them to `image`, redrawn in degrees."""
        rim = np.linspace(-colours.edge_m, colours.edge_m, 3)
        latitude, longitude = self._in_degrees(np.stack(np.meshgrid(rim, rim)))
        box = (latitude.max(), latitude.min(), longitude.max(), longitude.min())
        with write_atomically(image) as file:
            _redrawn(colours, self._origin, *box).save(file, "png")
        overlay = _add(self._top, "GroundOverlay", name=name)
        _add(overlay, "Icon", href=image.name)
        north, south, east, west = (f"{each:.8f}" for each in box)
        _add(overlay, "LatLonBox", north=north, south=south, east=east, west=west)

    def add_key(self, name: str, image: Path) -> None:
        """Show an image in the corner of the viewer's window."""
        overlay = _add(self._top, "ScreenOverlay", name=name)
        _add(overlay, "Icon", href=image.name)
        for tag in ("overlayXY", "screenXY"):
            SubElement(overlay, tag, x="0", y="1", xunits="fraction", yunits="fraction")

    def add_point(
        self, folder: str, name: str, xy: np.ndarray, height_m: float = 0.0, about: str = ""
    ) -> None:
        """`height_m` is above the ground beneath."""
        # Viewers read a description as HTML, and without one they show the name as HTML.
        shown = html.escape(f"{name}: {about}" if about else name)
        placemark = _add(self._folder(folder), "Placemark", name=name, description=shown)
        _add(_add(placemark, "Style"), "BalloonStyle", text="$[description]")
        aloft = {"extrude": "1", "altitudeMode": "relativeToGround"} if height_m else {}
        _add(placemark, "Point", **aloft, coordinates=self._coordinates(xy[:, None], height_m))

    def add_line(self, folder: str, name: str, xy: np.ndarray, heights_m: np.ndarray) -> None:
        """Through places [2, N], each at its height [N] above the ground beneath."""
        placemark = _add(self._folder(folder), "Placemark", name=name)
        _add(_add(placemark, "Style"), "LineStyle", width="2")
        coordinates = self._coordinates(xy, heights_m)
        _add(placemark, "LineString", altitudeMode="relativeToGround", coordinates=coordinates)

    def add_zone(self, folder: str, name: str, zone: Zone) -> None:
        placemark = _add(self._folder(folder), "Placemark", name=name)
        style, blue_green_red = _add(placemark, "Style"), bytes.fromhex(NO_FLY[1:])[::-1].hex()
        _add(style, "LineStyle", color=f"ff{blue_green_red}", width="2")
        _add(style, "PolyStyle", color=f"40{blue_green_red}")
        ring = np.concatenate([zone.outline, zone.outline[:1]]).T
        boundary = _add(_add(placemark, "Polygon"), "outerBoundaryIs")
        _add(boundary, "LinearRing", coordinates=self._coordinates(ring))

    def save(self, path: Path) -> None:
        indent(self._root)
        with write_atomically(path) as file:
            ElementTree(self._root).write(file, "utf-8", xml_declaration=True)

    def _folder(self, name: str) -> Element:
        if name not in self._folders:
            self._folders[name] = _add(self._top, "Folder", name=name)
        return self._folders[name]

    def _in_degrees(self, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Longitudes go on past ±180°, so that a box across the date line is in one piece."""
        latitude, longitude = self._origin.all_to_earth(xy)
        return latitude, longitude - 360 * np.round((longitude - self._origin.longitude_deg) / 360)

    def _coordinates(self, xy: np.ndarray, height_m: np.ndarray | float = 0.0) -> str:
        places = zip(*np.broadcast_arrays(*self._origin.all_to_earth(xy), height_m), strict=True)
        return " ".join(f"{east:.8f},{north:.8f},{up:g}" for north, east, up in places)


def _add(parent: Element, tag: str, /, **children: str) -> Element:
    element = SubElement(parent, tag)
    for name, text in children.items():
        SubElement(element, name).text = _NOT_IN_XML.sub(" ", text)
    return element


def _redrawn(
    colours: Grid, origin: Origin, north: float, south: float, east: float, west: float
) -> Image.Image:
    """On even steps of latitude and longitude. Meridians meet, so the field is no box in degrees."""
    pixels = min(max(2 * colours.edge_m / _PIXEL_M, 2 * colours.cells), _MOST_PIXELS)
    tile = math.ceil(pixels / _KNOTS)
    longitude, latitude = np.meshgrid(
        np.linspace(west, east, _KNOTS + 1), np.linspace(north, south, _KNOTS + 1)
    )
    knots = (np.dstack(origin.to_field(latitude, longitude)) + colours.edge_m) / colours.cell_m
    mesh = [
        (
            (column * tile, row * tile, (column + 1) * tile, (row + 1) * tile),
            knots[[row, row + 1, row + 1, row], [column, column, column + 1, column + 1]]
            .ravel()
            .tolist(),
        )
        for row, column in np.ndindex(_KNOTS, _KNOTS)
    ]
    size = (tile * _KNOTS, tile * _KNOTS)
    return Image.fromarray(colours.values).transform(size, Image.Transform.MESH, mesh)
