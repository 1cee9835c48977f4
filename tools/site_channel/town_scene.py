"""Write a made-up town as a scene for Sionna RT.

    python tools/site_channel/town_scene.py old_town 0 scenes

A mesh of the raster's cells would have walls like staircases, which reflect as no real wall does.
So each building becomes the smallest box around its cells, at whatever angle fits.
"""

import argparse
from pathlib import Path

import numpy as np
import shapely
from scipy import ndimage

from ag_comm_sim.site.surface import Site
from ag_comm_sim.site.towns import make_town

FIELD_M = 1000.0
FEWEST_CELLS = 6
# As in Sionna's own city scenes.
MATERIALS = {"ground": "concrete", "walls": "marble", "roofs": "metal"}


def boxes(site: Site) -> list[tuple[np.ndarray, float]]:
    """Each building's corners [4, 2], anticlockwise, and its height."""
    centres_m = site.ground.centres_m
    found = []
    for height_m in np.unique(site.buildings_m)[1:]:
        labels, _ = ndimage.label(site.buildings_m == height_m)
        for rows, columns in ndimage.value_indices(labels, ignore_value=0).values():
            cells = shapely.multipoints(np.stack([centres_m[columns], centres_m[rows]], axis=1))
            box = shapely.oriented_envelope(cells)
            if len(rows) >= FEWEST_CELLS and box.area:
                box = shapely.orient_polygons(box.buffer(site.cell_m / 4, join_style="mitre"))
                found.append((shapely.get_coordinates(box)[:4], float(height_m)))
    return found


def level(corners: np.ndarray, z: float) -> np.ndarray:
    return np.column_stack([corners, np.full(len(corners), z)])


def walls(corners: np.ndarray, height_m: float) -> np.ndarray:
    """Four quadrilaterals [4, 4, 3] that face outwards."""
    foot, top = level(corners, 0), level(corners, height_m)
    return np.stack([foot, np.roll(foot, -1, axis=0), np.roll(top, -1, axis=0), top], axis=1)


def write_mesh(path: Path, quadrilaterals: np.ndarray) -> None:
    """Sionna finds the edges that diffract by their shared vertices, so each is written once."""
    vertices, corners = np.unique(quadrilaterals.reshape(-1, 3), axis=0, return_inverse=True)
    triangles = corners.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3) + 1
    with path.open("w") as file:
        np.savetxt(file, vertices, fmt="v %.3f %.3f %.3f")
        np.savetxt(file, triangles, fmt="f %d %d %d")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("style", choices=["old_town", "high_rise", "suburb"])
    parser.add_argument("seed", type=int)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()

    buildings = boxes(make_town(options.style, options.seed, FIELD_M))
    field = 0.6 * FIELD_M * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    meshes = {
        "ground": level(field, 0)[None],
        "walls": np.concatenate([walls(*building) for building in buildings]),
        "roofs": np.stack([level(*building) for building in buildings]),
    }
    name = f"{options.style}{options.seed}"
    options.out.mkdir(parents=True, exist_ok=True)
    parts = []
    for part, material in MATERIALS.items():
        write_mesh(options.out / f"{name}-{part}.obj", meshes[part])
        parts.append(
            f'<bsdf type="itu-radio-material" id="{material}">'
            f'<string name="type" value="{material}"/><float name="thickness" value="0.1"/></bsdf>'
            f'<shape type="obj" id="{part}"><string name="filename" value="{name}-{part}.obj"/>'
            f'<boolean name="face_normals" value="true"/><ref id="{material}" name="bsdf"/></shape>'
        )
    scene = "\n".join(['<scene version="2.1.0">', *parts, "</scene>\n"])
    (options.out / f"{name}.xml").write_text(scene)


if __name__ == "__main__":
    main()
