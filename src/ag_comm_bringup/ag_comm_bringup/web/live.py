"""A run under way, as the page asks for it. Each page says how much it has, so nothing is kept for any."""

import math
import threading
import time

from pydantic import BaseModel, Field

from ag_comm_bringup.results.flight import Flight
from ag_comm_bringup.web import Content
from ag_comm_bringup.web.account import Account
from ag_comm_bringup.web.coverage_layer import coverage_at
from ag_comm_bringup.web.document import render_page
from ag_comm_bringup.web.frames import frame_slots, frame_stride, frames_of
from ag_comm_bringup.web.scene import scene_of
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.settings import validate

_WATCHED_WITHIN_S = 2.0
_FAREWELL_S = 0.7  # less than a process is given to wind up


class _UpdateQuery(BaseModel):
    series: str = ""  # of the frames that the page has
    frames: int = Field(0, ge=0, lt=2**31)  # how many of those will not change
    account: bool = True


class _CoverageQuery(BaseModel):
    seconds: float = Field(ge=0, le=1e9)


class LiveRun:
    """The node replaces `flight` and `status`, and the server's threads only read them."""

    def __init__(self, scenario: Scenario, about: Content) -> None:
        self.flight: Flight | None = None
        self.status: Content = {}
        self.channel_lock = threading.Lock()  # a site's channel fills its tables as it is used
        self._scenario = scenario
        self._about = about
        self._account = Account(scenario)
        self._account_episode = 0
        self._account_lock = threading.Lock()
        self._asked_at = -math.inf
        self._is_closing = False

    def page(self, _: object) -> bytes:
        return render_page(self._about | {"scene": scene_of(self._scenario)})

    def update(self, query: object) -> Content:
        wanted = validate(_UpdateQuery, query, "update")
        self._asked_at = time.monotonic()
        # In this order, so that the last update never has an older flight than the last.
        is_last = self._is_closing
        update: Content = {"status": self.status, "is_last": is_last}
        if not (flight := self.flight):
            return update
        # As a run grows its frames are thinned by halves, and pages then fetch them all afresh.
        spanned = len(flight.recorded)
        stride = 2 ** math.ceil(math.log2(frame_stride(self._scenario, spanned)))
        series = f"{flight.result['episode']}/{stride}"
        slots = frame_slots(spanned, stride)
        # The last frame is the newest slot, which gives way to the next.
        settled = len(slots) - 1
        first = min(wanted.frames, settled) if wanted.series == series else 0
        update |= {
            "series": series,
            "first": first,
            "frames": frames_of(flight, slots[first:]),
        }
        if wanted.account or is_last:
            update["account"] = self._account_now()
        return update

    def coverage(self, query: object) -> Content:
        seconds = validate(_CoverageQuery, query, "coverage").seconds
        if not (flight := self.flight):
            return {"at_s": 0, "image": None}
        slot = min(round(seconds / self._scenario.time.slot_s), len(flight.recorded) - 1)
        with self.channel_lock:
            return coverage_at(flight, slot)

    def say_farewell(self) -> None:
        """Give the pages that are open the time to fetch how the run ended."""
        self._is_closing = True
        if time.monotonic() - self._asked_at < _WATCHED_WITHIN_S:
            time.sleep(_FAREWELL_S)

    def _account_now(self) -> Content:
        with self._account_lock:
            flight = self.flight  # read under the lock, so that the account never goes back in time
            assert flight
            if flight.result["episode"] != self._account_episode:
                self._account = Account(self._scenario)
                self._account_episode = flight.result["episode"]
            return self._account.of(flight) | {"remarks": flight.result["caveats"]}
