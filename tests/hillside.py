"""A small site whose heights are known by formula, with named people on it."""

from pathlib import Path

import numpy as np
import yaml

from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.site.site_file import save_site
from ag_comm_sim.site.surface import Site

ORIGIN = Origin(latitude_deg=-60.5, longitude_deg=24.9, altitude_m=300)
NAMES = ["=1+1", "<b>Añil</b> & $x^$", "in the hall"]
PLACES = [[-149, 41], [121, -81], [51, 101]]
GROUND_Z = [-14.9, 12.1, 5.1]


def save_hillside(path, hall_m=12.0):
    """400 m of ground that rises 1 in 10 eastward. A hall covers x 40 to 60 and y 80 to 120."""
    x, y = np.meshgrid(*[np.arange(-199, 200, 2, dtype=np.float32)] * 2)
    hall = (abs(x - 50) < 10) & (abs(y - 100) < 20)
    save_site(Path(path), Site(400.0, x / 10, hall * np.float32(hall_m), 0 * x, ORIGIN))


def save_scenario(folder):
    folder.mkdir(exist_ok=True)
    save_hillside(folder / "hill.site")
    scenario = {
        "site": "hill.site",
        "time": {"duration_s": 4},
        "uavs": {"altitude_m": 80},
        "airspace": {"no_fly": [{"centre": [-100, -120], "radius_m": 40}]},
        "users": {"positions": PLACES, "names": NAMES, "required_rate_bps": 1.5e6},
    }
    (folder / "hill.yaml").write_text(yaml.safe_dump(scenario))
    return folder / "hill.yaml"
