"""Keeping the telemetry that we use flowing, and the rest off a link that may be narrow."""

from collections import Counter
from collections.abc import Iterator

from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.vehicles.mavlink.px4_events import EVENT_ID, EVENT_SEQUENCE_ID

NEEDED_HZ = {
    mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: 10.0,
    mavlink.MAVLINK_MSG_ID_GPS_RAW_INT: 2.0,
    mavlink.MAVLINK_MSG_ID_SYS_STATUS: 2.0,
    mavlink.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: 2.0,
}
_OFF = -1.0
_WINDOW_S = 1.0
_MOST_REQUESTS = 12  # in one window
_MOST_TRIES = 10  # in a row, for a stream that does not change
# Answers and notices, which come only when there is something to say.
_NOT_STREAMS = {
    mavlink.MAVLINK_MSG_ID_HEARTBEAT,
    mavlink.MAVLINK_MSG_ID_COMMAND_ACK,
    mavlink.MAVLINK_MSG_ID_PARAM_VALUE,
    mavlink.MAVLINK_MSG_ID_STATUSTEXT,
    mavlink.MAVLINK_MSG_ID_MISSION_ACK,
    mavlink.MAVLINK_MSG_ID_MISSION_COUNT,
    mavlink.MAVLINK_MSG_ID_MISSION_ITEM_INT,
    mavlink.MAVLINK_MSG_ID_FILE_TRANSFER_PROTOCOL,
    EVENT_ID,
    EVENT_SEQUENCE_ID,
}


class StreamKeeper:
    """It judges by what arrives, since ArduPilot does not always acknowledge a request."""

    def __init__(self) -> None:
        self.wanted_hz = dict(NEEDED_HZ)
        self._counts: Counter[int] = Counter()
        self._tries: Counter[int] = Counter()
        self._counts_before: Counter[int] = Counter()
        self._window_start = 0.0

    def count(self, message_id: int) -> None:
        self._counts[message_id] += 1

    def requests(self, now: float, prune: bool) -> list[tuple[int, float]]:
        """The message ids to set now, each with its interval in microseconds."""
        seconds = now - self._window_start
        if seconds < _WINDOW_S:
            return []
        wrong = dict(self._wrong(seconds, prune))
        self._tries = Counter({stream: self._tries[stream] for stream in wrong})
        due = [each for each in wrong.items() if self._tries[each[0]] < _MOST_TRIES]
        self._tries.update(stream for stream, _ in due[:_MOST_REQUESTS])
        self._counts_before = self._counts
        self._counts = Counter()
        self._window_start = now
        return due[:_MOST_REQUESTS]

    def _wrong(self, seconds: float, prune: bool) -> Iterator[tuple[int, float]]:
        for stream, hertz in self.wanted_hz.items():
            expected = hertz * seconds
            if not expected / 2 < self._counts[stream] < 2 * expected + 2:
                yield stream, 1e6 / hertz
        for stream, count in self._counts.most_common() if prune else ():
            unused = stream not in self.wanted_hz and stream not in _NOT_STREAMS
            if unused and count + self._counts_before[stream] > 1:  # a rare one costs nothing
                yield stream, _OFF
