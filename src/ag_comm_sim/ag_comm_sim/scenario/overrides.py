"""Applying `--set` to a scenario, where some keys take the place of others."""

from collections.abc import Sequence

from ag_comm_sim.settings import Tree, override, replaced, value_at

_CROWD = ("users.count", "users.positions", "users.names", "users.file", "users.standby")
_TAKES_THE_PLACE_OF = {
    "users.positions": (*_CROWD, "users.mobility"),
    "users.file": (*_CROWD, "users.mobility"),
    "users.mobility.file": (*_CROWD, "users.mobility.model"),
    "uavs.start": ("uavs.count", "uavs.start_heights_m"),
    "uavs.start_radius_m": ("uavs.start", "uavs.start_heights_m"),
    "uavs.altitude_m": ("uavs.start_heights_m",),
    "uavs.battery_wh": ("uavs.endurance_min",),
    "uavs.endurance_min": ("uavs.battery_wh",),
    "radio.carrier_hz": ("radio.channel.reference_gain_db",),
    "radio.channel.reference_gain_db": ("radio.carrier_hz",),
    "radio.noise_figure_db": ("radio.noise_dbm_per_hz",),
    "radio.noise_dbm_per_hz": ("radio.noise_figure_db",),
    "site.file": ("site",),
    "site.style": ("site.file", "site.sha256"),
}
_SET_BY_ANY_SITE = ("radio.channel.model", "radio.channel.reference_gain_db")
_SET_BY_A_SITE_FILE = ("area.size_m", "origin")


def keys_of(assignments: Sequence[str]) -> set[str]:
    return {each.partition("=")[0].strip() for each in assignments}


def with_overrides(
    tree: Tree, assignments: Sequence[str], own_radius: bool = True
) -> dict[str, Tree]:
    """A copy of `tree` with the assignments applied, less the keys that they take the place of.

    A new site file also sets the starting circle, unless the user chose their `own_radius`.
    """
    keys = keys_of(assignments)
    outdated = [old for key in keys for old in _TAKES_THE_PLACE_OF.get(key, ())]
    if "users.count" in keys and value_at(tree, "users.mobility.file"):
        outdated.append("users.names")  # they came from the tracks
    site = value_at(override(tree, assignments), "site")
    if site and not value_at(tree, "site"):
        outdated += _SET_BY_ANY_SITE
    if keys & {"site", "site.file"} and (isinstance(site, str) or value_at(site, "file")):
        outdated += _SET_BY_A_SITE_FILE + (() if own_radius else ("uavs.start_radius_m",))
    if not site and value_at(tree, "radio.channel.model") == "site":
        outdated.append("radio.channel.model")
    for key in outdated:
        if value_at(tree, key) is not None:
            tree = replaced(tree, key, None)
    return override(tree, assignments)
