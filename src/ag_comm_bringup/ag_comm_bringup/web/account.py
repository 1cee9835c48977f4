"""All that the page says of a flight in words and tables, whether it has ended or not."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from ag_comm_bringup.results.flight import Flight
from ag_comm_bringup.web import Content, story
from ag_comm_bringup.web.events import EventLog
from ag_comm_bringup.web.figures import main_figures, scorecard
from ag_comm_bringup.web.methods import Method, about, policy_label
from ag_comm_bringup.web.totals import Totals
from ag_comm_bringup.web.words import counted, duration_text
from ag_comm_sim.scenario import Scenario


class Account:
    """It follows one episode, and may be asked again as that grows."""

    def __init__(self, scenario: Scenario) -> None:
        self._totals = Totals(scenario)
        self._events = EventLog(scenario)

    def of(self, flight: Flight, baselines: Sequence[Method] = ()) -> Content:
        self._totals.catch_up(flight)
        events = self._events.catch_up(flight)
        users = self._totals.user_rows()
        rates = np.array([row["mean_rate_bps"] for row in users])
        sentences = [
            story.service(flight, self._totals, rates),
            story.incidents(events),
            story.standing(flight, baselines),
        ]
        return {
            "story": [sentence for sentence in sentences if sentence],
            "figures": [asdict(figure) for figure in main_figures(flight)],
            "policy": about(flight.result["policy"]),
            "scorecard": scorecard(flight, [flight.result, *(each.result for each in baselines)]),
            "events": [vars(event) for event in events],
            "users": users,
            "drones": self._totals.drone_rows(),
        }


def heading(scenario: Scenario, name: str, policy: str, seconds: float, how: str) -> Content:
    """The page's title, which is the scenario's name if it has one, and the line under it."""
    users = scenario.users.from_the_start
    fleet = f"{counted(scenario.uavs.count, 'drone')} over {counted(users, 'user')}"
    return {
        "title": name or fleet,
        "subtitle": (
            f"{policy_label(policy)} flies {fleet} on a field of {scenario.area.size_m:,g} m "
            f"for {duration_text(seconds)}. {how}."
        ),
    }
