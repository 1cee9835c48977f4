"""What an autopilot says in words: notices for the log, and its objections to arming."""

import math
import re
from collections import deque

from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.vehicles.mavlink.port import Message
from ag_comm_sim.vehicles.mavlink.px4_events import NO_STATION, EventDictionary, read_event

_OBJECTION = re.compile(r"(PreArm|Arm|Preflight Fail|Arming denied): ")
_OFFBOARD = 1 << 14  # among PX4's mode groups
_EVERY_MODE = 2**32 - 1
# PX4 reports a check that blocks no mode as if it blocked them all.
_OPTIONAL_CHECKS = ("check_modes_manual_control", NO_STATION)
_NO_SETPOINTS = "check_modes_offboard_signal_lost"  # it fails whenever we have handed over
_NOT_A_STREAM = "No ap_message"  # ArduPilot's answer when we try to turn such a message off
_CHUNK_CHARACTERS = 50
_CHUNK_PATIENCE_S = 0.5
_REPEAT_AFTER_S = 10.0
_KEPT_NOTICES = 20


class AutopilotMessages:
    """Objections are kept out of the notices, so that a refusal shows each of them once."""

    def __init__(self) -> None:
        self.dictionary: EventDictionary | None = None
        self.objections: dict[str, str] = {}  # each text, with its event's name if it has one
        self.latest: deque[tuple[int, str]] = deque(maxlen=_KEPT_NOTICES)  # by MAV_SEVERITY
        self.count = 0  # of all notices so far
        self._notices: list[str] = []
        self._noticed_at: dict[str, float] = {}
        self._text = ""
        self._text_at = 0.0
        self._severity = 0
        self._now = 0.0
        self.muted = False  # while we provoke notices that would only alarm

    def because(self) -> str:
        """The objections, to end a sentence with."""
        return f" ({'; '.join(self.objections)})" if self.objections else ""

    def take_notices(self) -> list[str]:
        notices = self._notices
        self._notices = []
        return notices

    def advance(self, now: float) -> None:
        self._now = now
        if now > self._text_at + _CHUNK_PATIENCE_S:
            self._finish_text()

    def hear_text(self, message: Message) -> None:
        """A long text comes in chunks, of which only the last is not full."""
        if message.severity == mavlink.MAV_SEVERITY_DEBUG:
            return
        if not message.chunk_seq:
            self._finish_text()
        self._text += message.text
        self._text_at = self._now
        self._severity = message.severity
        if len(message.text) < _CHUNK_CHARACTERS:
            self._finish_text()

    def hear_event(self, message: Message, armed: bool) -> None:
        event = read_event(bytes(message.get_msgbuf()))
        if not (event and self.dictionary and event.severity < mavlink.MAV_SEVERITY_DEBUG):
            return
        text, name, blocked_modes = self.dictionary.describe(event)
        if blocked_modes is None:
            if not text.endswith(":"):  # a heading for the failed checks
                self._notice(event.severity, text)
            return
        mild = event.severity > mavlink.MAV_SEVERITY_ERROR
        if mild and blocked_modes == _EVERY_MODE and name in _OPTIONAL_CHECKS:
            return
        if armed and blocked_modes & _OFFBOARD and name != _NO_SETPOINTS:
            self._notice(event.severity, text)
        elif not armed and (
            blocked_modes & _OFFBOARD or event.severity <= mavlink.MAV_SEVERITY_WARNING
        ):
            self.objections[_printable(text)] = name

    def _finish_text(self) -> None:
        text = self._text
        self._text = ""
        # PX4 ends with a tab what it also sends as an event, and repeats its failed checks as text.
        if not text or (self.dictionary and (text.endswith("\t") or _OBJECTION.match(text))):
            return
        if text.startswith(_NOT_A_STREAM):
            return
        if prefix := _OBJECTION.match(text):
            self.objections[_printable(text[prefix.end() :])] = ""
        else:
            self._notice(self._severity, text)

    def _notice(self, severity: int, text: str) -> None:
        repeated = self._now < self._noticed_at.get(text, -math.inf) + _REPEAT_AFTER_S
        if not (repeated or self.muted):
            self._noticed_at[text] = self._now
            self._notices.append(_printable(text))
            self.latest.append((severity, self._notices[-1]))
            self.count += 1


def _printable(text: str) -> str:
    return "".join(each for each in text if each.isprintable()).strip()
