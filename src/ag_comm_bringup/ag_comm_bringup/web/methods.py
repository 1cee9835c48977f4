"""The policy beside the baselines, which fly over the same users."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ag_comm_agents.baselines import BASELINES
from ag_comm_bringup.results.flight import Flight
from ag_comm_bringup.results.series import over_time
from ag_comm_bringup.web import Content
from ag_comm_bringup.web.frames import packed
from ag_comm_sim.episodes.figures import mean_rates
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.colours import method_colour

PLANNER_MOST_USERS = 60  # its search grows with the square of the users

DESCRIPTIONS = {
    "circle-strongest": "Drones fly a circle, and each user takes the strongest signal.",
    "circle": "Drones fly a circle, and users change drones until none can gain.",
    "centroid": "Each drone flies to the middle of its users, who change drones until none can gain.",
    "probe": "Each drone tries moves in a model of the radio, and makes the best. Nothing is learned.",
    "planner": "A central search that knows where everyone is picks hover points and assigns users.",
    "hover": "The drone stays where it starts.",
    "climb": "The drone flies toward stronger signals, as its last few moves show them.",
    "informed": "The drone is told where the users are, and flies to the best place.",
}


@dataclass(frozen=True)
class Method:
    """What the page needs of one flight, which is far less than its trace."""

    name: str
    result: Mapping[str, float]
    series: dict[str, np.ndarray]  # [frames]
    user_rates: np.ndarray  # bit/s, the mean of each user who was ever present

    @classmethod
    def of(cls, flight: Flight, slots: np.ndarray) -> "Method":
        bits, present = (flight.trace[name][0].sum(axis=0) for name in ("bits", "user_present"))
        rates = mean_rates(bits, present, flight.scenario.time.slot_s)[present > 0]
        return cls(flight.result["policy"], flight.result, over_time(flight, slots), rates)

    @property
    def content(self) -> Content:
        return about(self.name) | {"arrays": packed(self.series | {"user_rates": self.user_rates})}


def about(policy: str) -> Content:
    return {
        "name": policy_label(policy),
        "colour": method_colour(policy),
        "description": DESCRIPTIONS.get(policy, ""),
    }


def policy_label(policy: str) -> str:
    """A policy's file goes by its own name, or by its folder's, and not by its whole path."""
    path = Path(policy)
    return (path.parent.name if path.stem == "policy" else path.name) or policy or "the policy"


def baselines_for(scenario: Scenario) -> list[str]:
    """The strongest first."""
    return [
        name
        for name, policy in reversed(BASELINES.items())
        if policy.kind == scenario.kind
        and (name != "planner" or scenario.users.count <= PLANNER_MOST_USERS)
    ]
