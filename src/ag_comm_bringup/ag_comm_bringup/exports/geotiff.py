"""Values over the field as a GeoTIFF. It needs rasterio, from the extra `maps`."""

from pathlib import Path

from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.site.grid import Grid
from ag_comm_sim.support.files import write_atomically

_EARTH_RADIUS_M = 6_371_000.0


def write_geotiff(path: Path, grid: Grid, origin: Origin, name: str, unit: str) -> None:
    """Its projection has the field's own metres as coordinates, so no cell is resampled."""
    from rasterio import Affine, MemoryFile

    # The field is level at the origin's altitude, where a degree is longer than at the sea.
    scale = 1 + origin.altitude_m / _EARTH_RADIUS_M
    projection = (
        f"+proj=tmerc +lat_0={origin.latitude_deg:.10f} +lon_0={origin.longitude_deg:.10f} "
        f"+k={scale:.10f} +datum=WGS84 +units=m"
    )
    with MemoryFile() as memory:
        with memory.open(
            driver="GTiff",
            width=grid.cells,
            height=grid.cells,
            count=1,
            dtype=grid.values.dtype,
            crs=projection,
            transform=Affine(grid.cell_m, 0, -grid.edge_m, 0, -grid.cell_m, grid.edge_m),
            compress="deflate",
        ) as raster:
            raster.write(grid.values[::-1], 1)
            raster.set_band_description(1, name)
            raster.set_band_unit(1, unit)
        with write_atomically(path) as file:
            file.write(memory.read())
