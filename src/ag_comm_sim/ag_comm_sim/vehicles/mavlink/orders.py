"""What the graph has told one drone."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ag_comm_sim.vehicles.legs import Order
from ag_comm_sim.vehicles.mavlink.formation import Home
from ag_comm_sim.vehicles.mavlink.traffic import Peer


@dataclass
class Orders:
    """The vehicle node keeps it up to date."""

    cleared: bool = False
    order: Order = field(default_factory=Order)
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))
    velocity_age_s: float = math.inf
    peers: Mapping[int, Peer] = field(default_factory=dict)
    homes: dict[int, Home] = field(default_factory=dict)  # the peers'
    go_home: bool = False  # the run is over, or the ground is lost
    interrupted: bool = False  # Ctrl-C, which also ends a hold
    abort: bool = False  # this process must end, so the autopilot must take over
