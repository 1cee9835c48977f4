"""What stays the same through a run: the field, the site, the zones and everyone's name."""

import io

import numpy as np
import yaml
from PIL import Image

from ag_comm_bringup.results.charts import shows_heights
from ag_comm_bringup.results.site_picture import site_image
from ag_comm_bringup.web import Content
from ag_comm_bringup.web.document import data_uri
from ag_comm_sim.flight.airframes import Phase
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.colours import NO_FLY, UNSERVED, uav_colour

_SITE_PIXELS = (1_000, 2_000)  # the fewest and the most along a side


def scene_of(scenario: Scenario, drones: int | None = None) -> Content:
    site = scenario.surface
    backhaul = scenario.backhaul
    terrain = None
    if site:
        pixels = int(np.clip(len(site.ground_m), *_SITE_PIXELS))
        terrain = {"image": image_uri(site_image(site, pixels)), "size_m": site.size_m}
    return {
        "size_m": scenario.area.size_m,
        "terrain": terrain,
        "zones": [np.round(zone.outline, 1).tolist() for zone in scenario.zones],
        "gateways": backhaul.gateway_xy(scenario.field_origin) if backhaul else [],
        "base": scenario.base_xy if scenario.base else None,
        "user_names": scenario.users.all_names,
        "drone_names": [f"uav_{drone}" for drone in range(drones or scenario.airframes)],
        "drone_colours": [uav_colour(drone) for drone in range(drones or scenario.airframes)],
        "unserved_colour": UNSERVED,
        "zone_colour": NO_FLY,
        "phases": [phase.words for phase in Phase],
        "required_bps": scenario.users.required_rate_bps,
        "slot_s": scenario.time.slot_s,
        "duration_s": scenario.time.duration_s,
        "has_batteries": scenario.uavs.has_battery,
        "heights_change": shows_heights(scenario) or bool(scenario.base),
        "floor_m": scenario.airspace.floor_m,
        "ceiling_m": scenario.airspace.ceiling_m,
        "shows_fair_rate": "fair_mbit" not in scenario.direction.hidden_figures,
        "yaml": yaml.safe_dump(
            scenario.model_dump(mode="json", exclude_none=True),
            sort_keys=False,
            default_flow_style=None,
            allow_unicode=True,
        ),
    }


def image_uri(pixels: np.ndarray) -> str:
    """RGB or RGBA bytes [rows, columns, 3 or 4], with the northernmost row first."""
    image = io.BytesIO()
    Image.fromarray(pixels).save(image, format="webp", quality=85, method=2)
    return data_uri("image/webp", image.getvalue())
