"""Trace radio maps of one scene in Sionna RT. It needs `sionna-rt`, and nothing of ag-comm.

python tools/site_channel/trace.py etoile traces --carrier-mhz 2000 --heights 60 90 120
"""

import argparse
import time
from pathlib import Path

import drjit
import mitsuba
import numpy as np
from sionna import rt

FIELD_M = 1000.0
RASTER_CELL_M = 2.0
MAP_CELL_M = 4.0
HANDSET_M = 1.5
RAYS = 20_000_000
BOUNCES = 4
USERS_WITHIN_M = 448.0  # of the centre, east and north, so that each has a town around it
UAVS_WITHIN_M = 350.0
ABOVE_ROOFS_M = 5.0
NO_RAY_DB = -200.0
LOWEST_ITU_HZ = 1e9


def open_scene(name: str, carrier_hz: float) -> rt.Scene:
    """One of Sionna's scenes, or a file, with an isotropic antenna at each end."""
    scene = rt.load_scene(name if name.endswith(".xml") else getattr(rt.scene, name))
    # ITU-R P.2040 describes most materials only from 1 GHz, so below that they stay as at 1 GHz.
    scene.frequency = max(carrier_hz, LOWEST_ITU_HZ)
    for material in scene.radio_materials.values():
        material.frequency_update_callback = None
    scene.frequency = carrier_hz
    scene.tx_array = rt.PlanarArray(num_rows=1, num_cols=1, pattern="iso", polarization="V")
    return scene


def centres_m(cell_m: float) -> np.ndarray:
    """The middles of the field's cells [2, N, N], with rows from south to north."""
    along = np.arange(cell_m / 2, FIELD_M, cell_m) - FIELD_M / 2
    return np.stack(np.meshgrid(along, along))


def shrink(scene: rt.Scene, percent: int) -> None:
    """Narrow the streets and keep the heights, which makes another town out of a real one."""
    parameters = mitsuba.traverse(scene.mi_scene)
    for key in [key for key in parameters.keys() if key.endswith("vertex_positions")]:  # noqa: SIM118
        vertices = parameters[key].numpy().reshape(-1, 3) * [percent / 100, percent / 100, 1]
        parameters[key] = mitsuba.Float(vertices.ravel().astype(np.float32))
    parameters.update()


def middle(scene: rt.Scene) -> np.ndarray:
    """Where in the scene the field's origin is [3]."""
    x, y, _ = scene.mi_scene.bbox().center()
    return np.array([x, y, 0.0])


def heights_m(scene: rt.Scene, xy: np.ndarray) -> np.ndarray:
    """The height of whatever is highest at places [2, ...]; minus infinity past the scene's edge."""
    places = xy.reshape(2, -1) + middle(scene)[:2, None]
    x, y = (mitsuba.Float(axis.astype(np.float32)) for axis in places)
    down = mitsuba.Ray3f(mitsuba.Point3f(x, y, 1000.0), mitsuba.Vector3f(0, 0, -1))
    heights = 1000.0 - scene.mi_scene.ray_intersect(down).t.numpy().reshape(xy.shape[1:])
    return np.where(np.abs(heights) < 0.5, 0, heights).astype(np.float32)


def place_uav(generator: np.random.Generator, buildings_m: np.ndarray, z: float) -> np.ndarray:
    """A random place at that height that is clear of the buildings."""
    cell_xy = centres_m(RASTER_CELL_M)
    while True:
        xy = generator.uniform(-UAVS_WITHIN_M, UAVS_WITHIN_M, 2)
        near = np.hypot(*(cell_xy - xy[:, None, None])) < 10
        if 0 <= buildings_m[near].max() < z - ABOVE_ROOFS_M:
            return np.append(xy, z)


def radio_map_db(scene: rt.Scene, uav_xyz: np.ndarray) -> np.ndarray:
    """The path gain to each cell [N, N]."""
    scene.add(rt.Transmitter("uav", position=(middle(scene) + uav_xyz).tolist()))
    radio_map = rt.RadioMapSolver()(
        scene,
        center=[*middle(scene)[:2].tolist(), HANDSET_M],
        orientation=[0, 0, 0],
        size=[FIELD_M, FIELD_M],
        cell_size=[MAP_CELL_M, MAP_CELL_M],
        samples_per_tx=RAYS,
        max_depth=BOUNCES,
        refraction=False,  # or rays pass through buildings, whose walls are thin and hollow
        diffraction=True,
    )
    gain = radio_map.path_gain.numpy()[0].astype(float)
    scene.remove("uav")
    return 10 * np.log10(gain.clip(min=10 ** (NO_RAY_DB / 10)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", help="the name of one of Sionna's scenes, or an XML file")
    parser.add_argument("out", type=Path, help="a folder, which gets a file for each map")
    parser.add_argument("--carrier-mhz", type=int, default=2000)
    parser.add_argument("--heights", type=float, nargs="+", default=[60, 90, 120] * 2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--percent", type=int, default=100, help="of the scene's width")
    options = parser.parse_args()

    drjit.set_thread_count(1)
    scene = open_scene(options.scene, options.carrier_mhz * 1e6)
    town = Path(options.scene).stem
    if options.percent != 100:
        shrink(scene, options.percent)
        town += f"_at_{options.percent}"
    buildings_m = heights_m(scene, centres_m(RASTER_CELL_M))
    # A cell of the map is open ground if all four of the raster's cells in it are.
    cells = len(buildings_m) // 2
    is_open = (buildings_m == 0).reshape(cells, 2, cells, 2).all(axis=(1, 3))
    user_xy = centres_m(MAP_CELL_M)
    scored = is_open & (np.abs(user_xy).max(axis=0) < USERS_WITHIN_M)

    generator = np.random.default_rng(options.seed)
    options.out.mkdir(parents=True, exist_ok=True)
    for number, height_m in enumerate(options.heights):
        uav_xyz = place_uav(generator, buildings_m, height_m)
        began = time.process_time()
        gain_db = radio_map_db(scene, uav_xyz)
        seconds = time.process_time() - began
        name = f"{town}-{options.carrier_mhz}-{options.seed}-{number}.npz"
        np.savez_compressed(
            options.out / name,
            buildings_m=buildings_m.clip(min=0),
            carrier_hz=options.carrier_mhz * 1e6,
            uav_xyz=uav_xyz,
            user_xy=user_xy[:, scored],
            gain_db=gain_db[scored].astype(np.float32),
            seconds=seconds,
        )
        print(f"{name}: {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    main()
