"""Each UAV has one colour in every picture, and so has each method."""

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#000000")
UNSERVED = "#999999"
NO_FLY = "#c8102e"

# From Tol's muted palette, so that no baseline looks like a UAV. No chart mixes the two directions.
_BASELINES = {
    "planner": "#aa4499",
    "probe": "#44aa99",
    "centroid": "#999933",
    "circle": "#cc6677",
    "circle-strongest": "#8d99a6",
    "informed": "#aa4499",
    "climb": "#44aa99",
    "hover": "#8d99a6",
}
_OTHER_METHODS = "#332288"


def method_colour(policy: str) -> str:
    return _BASELINES.get(policy, _OTHER_METHODS)


def uav_colour(uav: int) -> str:
    return UNSERVED if uav < 0 else PALETTE[uav % len(PALETTE)]


def uav_rgb(uav: int) -> tuple[float, float, float]:
    return rgb(uav_colour(uav))


def rgb(colour: str) -> tuple[float, float, float]:
    red, green, blue = bytes.fromhex(colour[1:])
    return red / 255, green / 255, blue / 255
