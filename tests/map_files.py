"""Small map files for tests, and an independent way to say where things lie on them."""

import json

import numpy as np
import pyogrio
import rasterio
import shapely
from rasterio import Affine, warp

from ag_comm_sim.site.geodesy import Degrees
from ag_comm_sim.site.importing.assembly import import_site
from ag_comm_sim.site.importing.sources import Source

BILBAO = (43.3123, -2.9864)


def degrees_at(centre, east, north):
    """Longitudes and latitudes by PROJ's geodesics, where the product uses pymap3d's tangent plane."""
    local = f"+proj=aeqd +lat_0={centre[0]} +lon_0={centre[1]} +datum=WGS84"
    return np.array(warp.transform(local, "EPSG:4326", np.atleast_1d(east), np.atleast_1d(north)))


def on_map(centre, crs, east, north):
    return np.array(warp.transform("EPSG:4326", crs, *degrees_at(centre, east, north)))


def write_raster(path, values, centre=BILBAO, crs="EPSG:25830", pixel=2.0, at=(0, 0), **more):
    """The middle of `values`, whose first row is the northernmost, lies `at` metres from `centre`."""
    values = np.asarray(values, more.pop("dtype", "float32"))
    unit, scale = more.pop("unit", None), more.pop("scale", 1)
    (x,), (y,) = on_map(centre, crs, *at)
    rows, columns = values.shape
    corner = Affine(pixel, 0, x - columns * pixel / 2, 0, -pixel, y + rows * pixel / 2)
    profile = {"driver": "GTiff", "crs": more.pop("stated_crs", crs), "transform": corner} | more
    with rasterio.open(
        path, "w", width=columns, height=rows, count=1, dtype=values.dtype, **profile
    ) as file:
        file.write(values, 1)
        if unit or scale != 1:
            file.units, file.scales = [unit or ""], [scale]
    return path


def ring(x, y, side, centre=BILBAO):
    east, north = np.array([[-1, 1, 1, -1, -1], [-1, -1, 1, 1, -1]]) * side / 2
    return degrees_at(centre, x + east, y + north).T.tolist()


def write_geojson(path, *shapes, **more):
    """Each shape is a polygon's rings, or a whole geometry, with its properties."""
    features = [
        {
            "type": "Feature",
            "properties": properties,
            "geometry": {"type": "Polygon", "coordinates": shape}
            if isinstance(shape, list)
            else shape,
        }
        for shape, properties in shapes
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features} | more))
    return path


def write_layer(path, crs, centre, x, y, columns, **more):
    """One building 20 m square, in whichever format the path's ending names."""
    corners = warp.transform("EPSG:4326", crs, *np.transpose(ring(x, y, 20, centre)))
    geometry = shapely.to_wkb([shapely.Polygon(np.transpose(corners))])
    values = [np.array([value]) for value in columns.values()]
    pyogrio.raw.write(
        path, geometry, values, list(columns), geometry_type="Polygon", crs=crs, **more
    )
    return path


def make(
    size_m=100, centre=BILBAO, ground=(), buildings=(), trees=(), roofs=None, extend=False, **said
):
    sources = [
        Source(kind, tuple(paths) if isinstance(paths, list | tuple) else (paths,), **said)
        for kind, paths in (("ground", ground), ("building", buildings), ("tree", trees))
    ]
    degrees = centre and Degrees(latitude_deg=centre[0], longitude_deg=centre[1])
    return import_site(degrees, size_m, *sources, roofs, extend)


def value_at(made, x, y, layer="buildings_m"):
    row, column = made.site.ground.cell_of(np.array([y, x], dtype=float))
    return float(getattr(made.site, layer)[row, column])


def middle_of_buildings(made):
    rows, columns = np.nonzero(made.site.buildings_m)
    centres = made.site.ground.centres_m
    return np.array([centres[columns].mean(), centres[rows].mean()])
