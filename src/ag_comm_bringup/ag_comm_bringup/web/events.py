"""What happened in a flight and when, in words."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ag_comm_bringup.results.flight import Flight
from ag_comm_bringup.web.words import (
    Sentence,
    counted,
    duration_text,
    listed,
    mention_drone,
    mention_user,
)
from ag_comm_sim.episodes.trace import events_of
from ag_comm_sim.flight.airframes import FlightEvent, Phase
from ag_comm_sim.scenario import Scenario

_MOST_NAMED = 3
_MOST_ARRIVALS = 200  # tracks can bring thousands, which would bury what befell the drones
_DUTIES = ("took_off", "took_post", "relieved", "landed", "swapped")
_LOSSES = ("fail", "ran_flat", "dropped_out")
_FAULTS = (*_LOSSES, "left_post")


@dataclass(frozen=True)
class Event:
    at_s: float
    kind: Literal["fault", "command", "duty", "users", "gap"]
    words: Sentence


class EventLog:
    """`catch_up` reads only what is new since its last call."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._events: list[Event] = []
        self._slots = 0
        self._noted = 0  # of the trace's own events
        self._arrivals = 0

    def catch_up(self, flight: Flight) -> list[Event]:
        """All events so far, in order."""
        trace = flight.trace
        noted = events_of({"events": trace["events"][self._noted :]})
        self._noted += len(noted)
        # A drone that is lost or called away leaves its post too, which needs no saying.
        causes = {
            (each.at_s, each.uav) for each in noted if each.kind in (*_LOSSES, "return", "land")
        }
        self._events += [
            _worded(event)
            for event in noted
            if event.kind != "left_post" or (event.at_s, event.uav) not in causes
        ]

        slots = np.flatnonzero(flight.recorded)
        slots = slots[max(np.searchsorted(slots, self._slots) - 1, 0) :]
        self._slots = len(flight.recorded)
        self._add_losses(trace, slots, noted)
        self._add_arrivals(trace["user_present"][0, slots], slots, noted)
        gaps = [
            Event(start_s, "gap", [f"The recording has a gap of {duration_text(end_s - start_s)}"])
            for start_s, end_s in flight.result["gaps_s"]
        ]
        return sorted(self._events + gaps, key=lambda event: event.at_s)

    def _add_losses(
        self, trace: dict[str, np.ndarray], slots: np.ndarray, noted: list[FlightEvent]
    ) -> None:
        """Drones that dropped out with no event to say so, as in a fleet without a base or batteries."""
        failed = trace["airframe_phase"][0, slots] == Phase.FAILED
        told = {event.uav for event in noted if event.kind in _LOSSES}
        for row, drone in zip(*np.nonzero(failed[1:] & ~failed[:-1]), strict=True):
            if drone not in told:
                lost = FlightEvent(self._seconds(slots[row + 1]), "dropped_out", int(drone))
                self._events.append(_worded(lost))

    def _add_arrivals(
        self, present: np.ndarray, slots: np.ndarray, noted: list[FlightEvent]
    ) -> None:
        """Users who joined or left, other than an operator's crowds."""
        crowds = {round(event.at_s, 6) for event in noted if event.kind == "add_crowd"}
        for row in np.flatnonzero((present[1:] != present[:-1]).any(axis=1)):
            at_s = self._seconds(slots[row + 1])
            before, after = present[row : row + 2]
            for verb, changed in (("joined", after & ~before), ("left", before & ~after)):
                if changed.any() and not (verb == "joined" and at_s in crowds):
                    self._add_arrival(at_s, [*self._named(np.flatnonzero(changed)), f" {verb}"])

    def _add_arrival(self, at_s: float, words: Sentence) -> None:
        self._arrivals += 1
        if self._arrivals == _MOST_ARRIVALS:
            words = ["Users go on joining and leaving, and are not listed from here on"]
        if self._arrivals <= _MOST_ARRIVALS:
            self._events.append(Event(at_s, "users", words))

    def _named(self, users: np.ndarray) -> Sentence:
        if len(users) > _MOST_NAMED:
            return [counted(len(users), "user")]
        return listed([[mention_user(self._scenario, user)] for user in users])

    def _seconds(self, slot: int) -> float:
        return round(float(slot * self._scenario.time.slot_s), 6)


def _worded(event: FlightEvent) -> Event:
    words: Sentence = [event.text]
    if event.uav >= 0:
        name = mention_drone(event.uav)
        before, _, after = event.text.partition(name["text"])
        words = [before, name, after]
    if event.kind in _FAULTS:
        return Event(event.at_s, "fault", words)
    return Event(event.at_s, "duty" if event.kind in _DUTIES else "command", words)
